# SPDX-License-Identifier: GPL-2.0
# Open events agree with the RDMA core's tables, and can be replayed. An unmount closes cleanly.

guest() {
	begin rdma_core:cq_alloc
	nfs_mount 3
	nfs_round_trip 4K 4K
	wait_for 60 one_connection
	nfs_emit_state
	# Neither of these is a second replay.
	echo 0 >/sys/kernel/debug/rpcrdma/emit_state
	refute tee /sys/kernel/debug/rpcrdma/emit_state <<<maybe
	rdma -j -d resource show cm_id >cm_id.json
	cat /sys/kernel/sunrpc/xprt-switches/*/xprt-*-rdma/xprt_info >xprt_info
	echo /sys/kernel/sunrpc/xprt-switches/*/xprt-*-rdma >xprt_path
	cat /proc/sys/sunrpc/svc_rdma/{max_requests,max_req_size} >server_settings
	finish
}

verify() {
	check <<'EOF'
client = events.one("xprtrdma_session_open", replay=1)
server = events.one("svcrdma_session_open", replay=1)
same(client.get("local", "peer"), server.get("peer", "local"), "addresses")
same(client.peer, "192.0.2.1:20049", "the server's address")
assert client.conn != server.conn

for replay, device in ((client, "rxe1"), (server, "rxe0")):
    first = events.one(replay.name, conn=replay.conn, replay=0)
    same(replay.text.split(" replay=")[0], first.text.split(" replay=")[0], "the replay")
    assert abs(replay.age_ns - first.age_ns - (replay.time_ns - first.time_ns)) < 1e9
    cm_id, = (item for item in resources("cm_id")
              if item["ifname"] == device and item["state"] == "CONNECT")
    same(replay.get("device", "port_num", "qp_num", "local", "peer"),
         (device, cm_id["port"], cm_id["lqpn"], cm_id["src-addr"], cm_id["dst-addr"]), replay)
    # The thread that opens a connection has just made its two CQs.
    send, receive = [cq for cq in events.named("cq_alloc", pid=first.pid)
                     if cq.time_ns <= first.time_ns][-2:]
    same(replay.get("send_cq_id", "recv_cq_id"), (send.cq_id, receive.cq_id), replay)
    same(replay.get("sq_depth", "rq_depth"), (send.nr_cqe, receive.nr_cqe), replay)

same(client.xprt_id, int(re.search(r"xprt-(\d+)-rdma", open("xprt_path").read())[1]), "xprt_id")
same(client.credits, int(re.search(r"max_num_slots=(\d+)", open("xprt_info").read())[1]), "slots")
same(f"{client.inline_send}/{client.inline_recv}",
     re.search(r"neg send/recv=([\d/]+)", events.named("xprtrdma_inline_thresh")[-1].text)[1],
     "inline sizes")
same(server.get("credits", "inline_recv"), tuple(map(int, open("server_settings"))), "sysctls")
same(set(events.named("xprtrdma_reply").values("credits")), {server.credits}, "granted credits")

same({close.get("reason", "by") for close in closes(events, "xprtrdma")},
     {("SHUTDOWN", "USER")}, "the client's closes")
same({close.get("reason", "by") for close in closes(events, "svcrdma")},
     {("PEER_CLOSED", "PEER")}, "the server's closes")
same(events.named("xprtrdma_connect_failed", "svcrdma_accept_failed"), [], "failures")
EOF
}
