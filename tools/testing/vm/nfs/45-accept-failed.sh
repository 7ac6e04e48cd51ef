# SPDX-License-Identifier: GPL-2.0
# The server asks for larger queues than the device has. A client has no route.

guest() {
	local sysctl=/proc/sys/sunrpc/svc_rdma/max_requests usual

	begin
	usual=$(<$sysctl)
	echo 16384 >$sysctl
	nfs_mount 4.2 &
	wait_for 120 recorded xprtrdma_connect_failed
	echo "$usual" >$sysctl
	wait $! || nfs_mount 4.2
	mkdir -p /run/nowhere
	refute mount -t nfs -o vers=4.2,proto=rdma,port=20049,retry=0,soft,clientaddr=192.0.2.2 \
		198.51.100.1:/ /run/nowhere
	finish
}

verify() {
	check <<'EOF'
server = events.named("svcrdma_accept_failed")[0]
same(server.get("device", "step", "error", "qp_num"), ("rxe0", "ALLOC_CQ", -22, 0), server)
client = events.one("xprtrdma_connect_failed", local=server.peer)
same(client.get("peer", "step", "cm_event", "reject"),
     (server.local, "CONNECT", "REJECTED", "CONSUMER_DEFINED"), client)

lost = events.named("xprtrdma_connect_failed", peer="198.51.100.1:20049")[0]
same(lost.get("local", "device", "step", "qp_num", "send_cq_id", "reject"),
     ("0.0.0.0:0", "none", "RESOLVE_ADDRESS", 0, -1, "NONE"), lost)
assert lost.error < 0
same(faults(events, "xprtrdma") + faults(events, "svcrdma"), [], "closes")
EOF
}
