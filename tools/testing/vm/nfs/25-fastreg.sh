# SPDX-License-Identifier: GPL-2.0
# Registrations complete only when asked to, and then each one is done or skipped.

guest() {
	begin
	nfs_mount 3
	nfs_round_trip 512K 256K
	finish
	mv trace unsignaled

	begin
	nfs_signal Y
	nfs_mount 3
	nfs_round_trip 1M 256K
	inject client withhold
	nfs_round_trip 1M 256K
	finish
}

verify() {
	assert_grep xprtrdma_mr_fastreg unsignaled
	refute_grep 'xprtrdma_fastreg_skipped|xprtrdma_fastreg_done.*SUCCESS' unsignaled
	check <<'EOF'
posted, sending, extra_ns = {}, [], []
for event in events:
    if event.name == "xprtrdma_mr_fastreg":
        _, offset, handle = segment(event)
        posted[event.mr_id, offset >> 32 if task(event)[0] else 0, handle] = event
        sending.append(event)
    elif event.name == "xprtrdma_post_send":
        while sending:
            sending.pop().sent_ns = event.time_ns
    elif event.name == "xprtrdma_fastreg_skipped":
        del posted[event.get("mr_id", "xid", "handle")]
    elif event.name == "xprtrdma_fastreg_done":
        post = posted.pop(event.get("mr_id", "xid", "handle"))
        same(event.get("status", "vendor_err", "signaled"), ("SUCCESS", 0, 1), event)
        # The text's times are whole microseconds.
        assert event.post_to_cqe_ns >= event.time_ns - post.sent_ns - 2000, event
        extra_ns.append(event.post_to_cqe_ns - (event.time_ns - post.time_ns))
assert len(extra_ns) >= 16 and sorted(extra_ns)[len(extra_ns) // 2] < 100000, extra_ns
same(events.named("xprtrdma_wc_fastreg"), [], "stock events for successes")

same(len(posted), 1, "registrations with no event, besides the one withheld")
same(set(events.named("xprtrdma_fastreg_skipped", reason="BUSY").values("mr_id")),
     {mr_id for mr_id, _, _ in posted}, "MRs skipped as busy")
same(events.named("xprtrdma_fastreg_skipped", reason="WRITE_PAD", xid=0).values("conn"),
     events.named("xprtrdma_session_open").values("conn"), "write pads")
EOF
}
