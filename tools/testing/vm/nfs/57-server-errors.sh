# SPDX-License-Identifier: GPL-2.0
# The server answers a bad header with RDMA_ERROR, which fails the call. But if it
# arrives before the sender sleeps, call_transmit_status() clears the error, and the
# client sends the call again on a new connection.
# Then one of the server's RDMA Reads fails.

guest() {
	begin
	nfs_mount 3
	inject client bad-header
	stat -f /run/nfs || touch call-failed
	inject server bad-rkey
	nfs_round_trip 64K 64K
	finish
}

verify() {
	check <<'EOF'
from os.path import exists

bad = events.one("svcrdma_decode_badproc_err")
answers = events.named("svcrdma_rqst_send", xid=bad.xid)
answer = answers[0]
same(answer.get("recv_cq_id", "recv_completion_id"), bad.get("cq_id", "cid"), answer)
events.one("xprtrdma_err_chunk", xid=bad.xid)
calls = events.named("xprtrdma_inline_send", xid=bad.xid)
attempts = 1 if exists("call-failed") else 2
same((len(calls), len(answers)), (attempts, attempts), "calls and answers")
if attempts == 2:
    events.one("xprtrdma_session_close", conn=calls[0].conn, reason="RETRANSMIT", by="TRANSPORT")
    assert calls[1].conn != calls[0].conn

# Soft-RoCE may report the bad key as a mere flush.
failed, = events.named("svcrdma_wc_read_err", "svcrdma_wc_read_flush")
read = events.named("svcrdma_rqst_read", cq_id=failed.cq_id, completion_id=failed.cid)[0]
assert events.named("xprtrdma_read_chunk", xid=read.xid, bytes=65536)
close = events.one("svcrdma_session_close", conn=read.conn)
# The Receive flushes, or the client, may close the connection before the failure is polled.
if close.reason not in ("FLUSHED", "PEER_CLOSED"):
    same(close.get("reason", "wc_status"), ("COMPLETION_ERROR", failed.status), close)
EOF
}
