# SPDX-License-Identifier: GPL-2.0
# A registration that the device fails is reported, signaled or not, and named as the cause.

guest() {
	begin
	nfs_mount 3
	for signaled in N Y; do
		nfs_signal $signaled
		inject client bad-key
		nfs_round_trip 64K 64K
	done
	finish
}

verify() {
	check <<'EOF'
failures = [done for done in events.named("xprtrdma_fastreg_done") if done.status != "SUCCESS"]
same([done.get("mr_id", "status") for done in failures],
     [stock.get("mr_id", "status") for stock in events.named("xprtrdma_wc_fastreg")], "failures")
first = [done for done in failures if done.status != "WR_FLUSH_ERR"]
same([(done.signaled, done.post_to_cqe_ns > 0) for done in first], [(0, False), (1, True)], first)
for done in first:
    same(done.get("status", "vendor_err"), ("MW_BIND_ERR", 0x78), done)
    assert (done.mr_id, done.xid, done.handle) in (
        (post.mr_id, segment(post)[1] >> 32, segment(post)[2])
        for post in events.named("xprtrdma_mr_fastreg")), done
    close = events.one("xprtrdma_session_close", conn=done.conn)
    # The Receive flushes may close the connection before the error is polled.
    if done.time_ns < close.time_ns - 1000000:
        same(close.get("reason", "wc_status"), ("COMPLETION_ERROR", done.status), close)
    else:
        assert close.reason in ("COMPLETION_ERROR", "FLUSHED"), close
EOF
}
