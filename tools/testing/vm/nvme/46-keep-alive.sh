# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Every packet is lost while the controller is idle. Each side's keep-alive notices.

guest() {
	begin keep_alive_tmo=2
	normal_io "$device"
	sleep 3
	wire loss 100%
	sleep 8
	wire
	wait_for 200 nvme_is "$ctrl" live
	read_blocks "$device" 10
	end
}

verify() {
	judge <<'EOT'
every_queue_closes(events)
part = phase(events, "wire: loss 100%")
same(part.one("nvme_rdma_recovery").get("qid", "reason"), (0, "KEEP_ALIVE"), "recovery")
same(part.named("nvme_rdma_timeout")[0].get("opcode", "awaited", "state"), (KEEP_ALIVE, 2, "LIVE"), "timeout")
same(part.one("nvmet_rdma_ctrl_close").get("reason", "shutdown", "keep_alive_expired"),
     ("CTRL_FATAL", 0, 1), "the target's close")
EOT
	diagnose "$BOTH $CLIENT" connection_lost
	finds_once "$BOTH $CLIENT" connection_lost .recovered
	finds "both client" connection_lost '.cause == "keep_alive_timeout"'
	diagnose "$SERVER" connection_lost
	finds_once "$SERVER" connection_lost .recovered
	finds server connection_lost '.cause == "keep_alive_timeout"'
}
