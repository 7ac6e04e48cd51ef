# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Each way in which a connect fails, and a host that runs out of attempts.

refused() {
	mark "$1"
	refute nvme_connect lab rdma "${2:-$ADDR}" "host_traddr=$PEER"
	sleep 1
}

guest() {
	prepare
	serve
	record
	inject target no-qp
	refused no-resources
	inject target no-rtr
	refused accept
	inject host no-rtr
	refused host-rejects
	refused no-host 192.0.2.99

	# The last message of the handshake is lost once, so Connect overtakes it.
	mark early
	tc qdisc add dev rdma0 ingress
	tc filter add dev rdma0 ingress protocol ip u32 match u8 0x64 0xff at 28 \
		match u16 0x0014 0xffff at 64 action drop
	{ sleep 1 && tc qdisc del dev rdma0 ingress; } &
	attach ctrl_loss_tmo=2,keep_alive_tmo=120
	wait $!

	mark give-up
	nvmet_port_off 1 lab
	wait_for 60 test ! -e "/sys/class/nvme/$ctrl"
	end
}

verify() {
	judge <<'EOT'
every_queue_closes(events)
for name in "no-resources", "accept", "host-rejects", "no-host":
    part = phase(events, name)
    error = part.one("nvme_rdma_cm_failed", qid=0).error
    assert error < 0
    same(part.one("nvme_rdma_ctrl_failed").get("attempt", "error"), (0, error), name)
    same(part.one("nvme_rdma_ctrl_close").reason, "CONNECT_FAILED", name)

part = phase(events, "no-resources")
same(part.one("nvmet_rdma_reject").get("nvme_reject", "local"), ("NO_RSC", "192.0.2.1:4420"), "reject")
same(part.one("nvme_rdma_rejected").get("cm_status", "nvme_reject", "reject"),
     (28, "NO_RSC", "consumer_defined"), "rejected")
part = phase(events, "accept")
same(part.one("nvmet_rdma_accept_failed").error, -5, "accept")
part.one("nvmet_rdma_queue_free")
part = phase(events, "host-rejects")
same(part.one("nvmet_rdma_rejected").get("cm_status", "nvme_reject"), (28, "NONE"), "rejected")
same(part.one("nvmet_rdma_queue_close").get("state", "reason"), ("CONNECTING", "CONNECT_FAILED"), "close")
phase(events, "no-host").one("nvme_rdma_cm_event", cm_event="ADDR_ERROR")

part = phase(events, "early")
held = part.one("nvmet_rdma_recv_not_live", qid=0, state="CONNECTING")
assert part.named("nvmet_rdma_recv")[0].time_ns > held.time_ns + 500 * MS

part = phase(events, "give-up")
same(part.named("nvme_rdma_reconnect_wait").values("attempt", "max_attempts", "delay_s"),
     [(1, 2, 1), (2, 2, 1)], "waits")
same(part.named("nvme_rdma_ctrl_failed").values("attempt"), [1, 2], "attempts")
same(part.one("nvme_rdma_ctrl_close").reason, "GAVE_UP", "close")
EOT
	diagnose "both client" connect_rejected connect_failed connection_lost
	finds "both client" connect_rejected '.summary | test("NO_RSC")'
	finds "both client" connect_failed '(.summary | test("gave up")) and .recovered == false'
}
