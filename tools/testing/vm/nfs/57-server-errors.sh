# SPDX-License-Identifier: GPL-2.0
# The server answers a bad header with RDMA_ERROR. Then one of its RDMA Reads fails.

guest() {
	begin
	nfs_mount 3
	inject client bad-header
	stat -f /run/nfs || true
	inject server bad-rkey
	nfs_round_trip 64K 64K
	finish
}

verify() {
	check <<'EOF'
events.one("svcrdma_rqst_send", xid=events.one("svcrdma_err_chunk").xid)

error = events.one("svcrdma_wc_read_err", status="REM_ACCESS_ERR")
read, = (link for link in events.named("svcrdma_rqst_read", cq_id=error.cq_id,
                                       completion_id=error.cid) if link.time_ns <= error.time_ns)
assert events.named("xprtrdma_read_chunk", xid=read.xid, bytes=65536)
close = events.one("svcrdma_session_close", conn=read.conn)
# The Receive flushes, or the client, may close the connection before the error is polled.
if close.reason not in ("FLUSHED", "PEER_CLOSED"):
    same(close.get("reason", "by", "wc_status"), ("COMPLETION_ERROR", "DEVICE", error.status), close)
EOF
}
