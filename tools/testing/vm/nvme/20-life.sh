# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# The open events agree with sysfs and with "rdma resource", and can be had again.

guest() {
	begin queue_size=32,keep_alive_tmo=7
	rdma -j resource show qp >qps.json
	rdma -j resource show cm_id >ids.json
	cat "/sys/class/nvme/$ctrl/cntlid" >cntlid
	# BPF needs these.
	if [ -d /sys/kernel/btf ]; then
		test -s /sys/kernel/btf/nvme_rdma
		test -s /sys/kernel/btf/nvmet_rdma
	fi
	mark nothing
	emit_state 0
	read_blocks "$device" 1
	mark replay
	emit_state
	mark reset
	echo 1 >"/sys/class/nvme/$ctrl/reset_controller"
	sleep 1
	mark delete
	nvme_disconnect "$ctrl"
	sleep 1
	emit_state
	end
}

verify() {
	judge <<'EOT'
every_queue_closes(events)
first = Events(events[:events.index(phase(events, "nothing")[0])])
cntlid = int(open("cntlid").read())
names = f"{NQN}:lab", f"{NQN}:host"
same(first.one("nvme_rdma_ctrl_connect").get("state", "attempt", "peer"),
     ("CONNECTING", 0, "192.0.2.1:4420"), "connect")
same(first.one("nvme_rdma_ctrl_open").get("cntlid", "state", "io_queues", "queue_size", "keep_alive_s",
                                          "subsysnqn", "hostnqn"),
     (cntlid, "LIVE", 1, 32, 7, *names), "the host's controller")
same(first.one("nvmet_rdma_ctrl_open").get("ctrl_id", "port_id", "keep_alive_s", "subsysnqn", "hostnqn"),
     (cntlid, 1, 7, *names), "the target's controller")

connections = sorted((cm["ifname"], cm["lqpn"], cm["src-addr"], cm["dst-addr"])
                     for cm in json.load(open("ids.json")) if cm["state"] == "CONNECT")
opens = first.named("nvme_rdma_queue_open", "nvmet_rdma_queue_open", replay=0, port=1)
same(opens.values("device", "qp_num", "local", "peer"), connections, "connections")
same(opens.values("qid", "queue_size", "inline_size"), [(0, 32, 0)] * 2 + [(1, 32, 4096)] * 2, "sizes")
for made in first.named("nvmet_rdma_queue_create"):
    same(first.one("nvmet_rdma_queue_open", queue=made.queue).get("qp_num", "peer", "device"),
         made.get("qp_num", "peer", "device"), "queue")
    assert made.max_send_wr > 32 and made.max_cqe > 96 and made.max_send_sge > 1, made
same([event.cm_event for event in first.named("nvme_rdma_cm_event", qid=1)],
     ["ADDR_RESOLVED", "ROUTE_RESOLVED", "ESTABLISHED"], "the host's CM")
same(first.named("nvmet_rdma_cm_event").values("queue", "cm_event"),
     [(-1, "CONNECT_REQUEST")] * 2 + [(0, "ESTABLISHED"), (1, "ESTABLISHED")], "the target's CM")


def opened(part):
    return sorted(str(event).replace("replay=1", "replay=0") for event in part
                  if event.name.endswith("_open"))


same(opened(phase(events, "replay")), opened(first), "the replay")
assert all(event.replay for event in phase(events, "replay") if event.name.endswith("_open"))
same(opened(phase(events, "nothing") + phase(events, "delete")), [], "replays of nothing")

reset, delete = phase(events, "reset"), phase(events, "delete")
same(reset.one("nvme_rdma_recovery").get("qid", "reason"), (-1, "RESET"), "reset")
same(reasons(reset, "nvme_rdma_queue_close"), ["RESET"] * 2, "reset")
reset.one("nvme_rdma_ctrl_open")
same(delete.named("nvme_rdma_recovery"), [], "recoveries")
same(delete.one("nvme_rdma_ctrl_close").reason, "DELETED", "delete")
same(reasons(delete, "nvme_rdma_queue_close"), ["DELETED"] * 2, "delete")
for part, shutdown in (reset, 0), (delete, 1):
    same(part.one("nvmet_rdma_ctrl_close").get("reason", "shutdown", "keep_alive_expired"),
         ("PEER_CLOSED", shutdown, 0), "the target's close")
    same(len(part.named("nvmet_rdma_queue_free")), 2, "freed queues")
    assert part.named("nvme_rdma_wc_flush", op="RECV") and part.named("nvmet_rdma_wc_flush", op="RECV")
EOT
	diagnose "$BOTH $CLIENT $SERVER"
}
