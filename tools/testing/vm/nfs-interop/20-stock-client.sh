# SPDX-License-Identifier: GPL-2.0
# Our server works with the kernel's own client, and its events carry what the
# kernel's own server prints with dprintk for the same client.

server() {
	use stock
	rpcdebug -m rpc -s svcsock
	signal printing
	await printed
	dmesg >stock.dmesg
	use ours
	echo "our module" >/dev/kmsg
	serve
	rpcdebug -m rpc -c svcsock
	dmesg | sed '1,/our module/d' >ours.dmesg
}

guest() {
	nfs_reload stock
	await printing
	nfs_mount 4.2
	umount /run/nfs
	signal printed
	use stock
	exchange_data
}

verify() {
	check_roles server client
	refute_grep 'svcrdma: |max_sge|cap\.max' ours.dmesg
	check <<'EOF'
same(set(server.named("svcrdma_rqst_send").values("xid")),
     set(client.named("xprtrdma_reply").values("xid")), "replies")

printed = open("stock.dmesg").read()
peer, qp, opened = (server.named(f"svcrdma_{name}")[0]
                    for name in ("peer_limits", "qp_request", "session_open"))
for line in (f"client send_size {peer.inline_send}, recv_size {peer.inline_recv} "
             f"remote inv {'' if peer.remote_invalidate else 'un'}supported",
             f"cap.max_send_wr = {qp.max_send_wr}, cap.max_recv_wr = {qp.max_recv_wr}",
             f"cap.max_send_sge = {qp.max_send_sge}, cap.max_recv_sge = {qp.max_recv_sge}",
             f"local address   : {opened.local}",
             f"max_sge         : {opened.max_send_sge}",
             f"sq_depth        : {opened.sq_depth}",
             f"rdma_rw_ctxs    : {opened.rw_ctxs}",
             f"max_requests    : {opened.credits}",
             f"ord             : {opened.read_depth}"):
    assert line + "\n" in printed, f"the stock server did not print '{line}'"
assert f"remote address  : {opened.peer.split(':')[0]}:" in printed
# Only some kernels print these two.
if "CQ depth" in printed:
    assert f"send CQ depth = {qp.sq_depth}, recv CQ depth = {qp.rq_depth}\n" in printed
    assert f"accepted on device {opened.device}:" in printed
EOF
}
