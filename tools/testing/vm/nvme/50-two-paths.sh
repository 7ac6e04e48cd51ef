# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# One of two paths loses every packet, and its commands move to the other.

guest() {
	begin keep_alive_tmo=120
	attach_spare
	io_timeout 3000
	load 10
	sleep 3
	wire loss 100%
	sleep 9
	wire
	wait_for 200 nvme_is "$ctrl" live
	end
}

verify() {
	judge <<'EOT'
every_queue_closes(events)
wired, spare = (events.named("nvme_rdma_ctrl_open", peer=f"192.0.2.{n}:4420")[0].ctrl_id for n in (1, 3))
cause = events.one("nvme_rdma_recovery", ctrl_id=wired)
assert cause.reason in ("TIMEOUT", "COMPLETION"), cause
same(events.named("nvme_rdma_recovery", ctrl_id=spare), [], "recoveries of the sound path")
assert events.named("nvme_complete_rq", ctrl_id=wired, qid=1, status=0x371)
same(fio()["error"], 0, "fio's error")
EOT
	ours_alone
	counts_match "$BOTH $CLIENT alone.txt" 3
	diagnose "$BOTH $CLIENT" connection_lost path_failover
	finds_once "$BOTH $CLIENT" connection_lost .recovered
	finds_once "$BOTH $CLIENT" path_failover
}
