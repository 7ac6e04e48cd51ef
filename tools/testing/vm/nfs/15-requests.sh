# SPDX-License-Identifier: GPL-2.0
# Each work request of the server names its RPC and connection, also with several connections.

guest() {
	begin
	nfs_mount 4.2
	mixed_io
	# On top of the first, with a connection of its own.
	nfs_mount 3
	mixed_io
	umount /run/nfs
	finish
}

verify() {
	check <<'EOF'
client_of = {server.conn: events.one("xprtrdma_session_open", local=server.peer).conn
             for server in events.named("svcrdma_session_open")}
decoded, previous, calls = {}, {}, set()
for event in events:
    if event.name == "svcrdma_decode_rqst":
        decoded[event.cq_id, event.cid] = event.xid
    elif re.fullmatch(r"xprtrdma_\w+_chunk", event.name):
        calls.add(event.get("conn", "xid"))
    elif event.name == "xprtrdma_inline_send":
        calls.add(event.get("conn", "xid"))
        same(event.cq_id, events.one("xprtrdma_session_open", conn=event.conn).send_cq_id, event)
    elif event.name.startswith("svcrdma_rqst_"):
        same(decoded[event.get("recv_cq_id", "recv_completion_id")], event.xid, event)
        assert (client_of[event.conn], event.xid) in calls, f"no call for {event}"
        same(event.get("cq_id", "recv_cq_id"),
             events.one("svcrdma_session_open", conn=event.conn).get("send_cq_id", "recv_cq_id"),
             event)

for ours, stock in (("svcrdma_rqst_read", "svcrdma_post_read_chunk"),
                    ("svcrdma_rqst_write", "svcrdma_post_write_chunk"),
                    ("svcrdma_rqst_write_reply", "svcrdma_post_reply_chunk"),
                    ("svcrdma_rqst_send", "svcrdma_post_send")):
    posts = events.named(stock)
    assert posts, f"no {stock}"
    missing = Counter(posts.values("pid", "cq_id", "cid"))
    missing.subtract(events.named(ours).values("pid", "cq_id", "completion_id"))
    same(-missing, {}, f"{ours} without a post")
    # A callback is a Send of the server that answers no call.
    callbacks = len(events.named("xprtrdma_cb_call")) if ours == "svcrdma_rqst_send" else 0
    same(missing.total(), callbacks, f"{stock} without {ours}")

inline = Counter(events.named("xprtrdma_inline_send").values("pid", "cq_id", "completion_id"))
encoded, bare = set(), Counter()
for event in events:
    if re.fullmatch(r"xprtrdma_(read|write|reply)_chunk", event.name):
        encoded.add(event.get("task_id", "client_id"))
    elif event.name == "xprtrdma_post_send" and task(event) in encoded:
        encoded.remove(task(event))
    elif event.name == "xprtrdma_post_send":
        bare[event.get("pid", "cq_id", "cid")] += 1
same(inline, bare, "inline Sends against the posts with no chunk")

same(set(events.named("svcrdma_rqst_read").values("xid")),
     set(events.named("xprtrdma_read_chunk").values("xid")), "RPCs with RDMA Reads")
for link, chunk in (("write", "write"), ("write_reply", "reply")):
    assert set(events.named(f"svcrdma_rqst_{link}").values("xid")) <= \
        set(events.named(f"xprtrdma_{chunk}_chunk").values("xid")), link
assert len(set(events.named("svcrdma_rqst_read").values("conn"))) == 2, "both connections work"
EOF
}
