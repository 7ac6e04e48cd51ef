# SPDX-License-Identifier: GPL-2.0
# Our client, with signaling on, works with the kernel's own server.

server() {
	use stock
	serve
}

guest() {
	use ours
	nfs_signal Y
	exchange_data
}

verify() {
	check_roles client server
	check <<'EOF'
sends = client.named("xprtrdma_inline_send", "xprtrdma_read_chunk", "xprtrdma_write_chunk",
                     "xprtrdma_reply_chunk")
calls = [send for send in sends if send.client_id != 0xffffffff]
assert set(Events(calls).values("xid")) <= set(server.named("svcrdma_decode_rqst").values("xid"))
pulled = {re.search(r"@(\w+):(\w+)", rseg.text).groups()
          for rseg in server.named("svcrdma_decode_rseg")}
last = {chunk.xid: chunk for chunk in client.named("xprtrdma_read_chunk")}
same(sum(chunk.bytes for chunk in last.values()), 1048576 + 9998, "bytes written")
assert {(f"{c.offset:#018x}", f"{c.handle:#010x}") for c in last.values()} <= pulled
assert client.named("xprtrdma_fastreg_done", status="SUCCESS")
EOF
}
