# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# The target stops listening for four seconds.

guest() {
	begin
	load 10
	sleep 3
	mark off
	nvmet_port_off 1 lab
	sleep 3.5
	nvmet_port_on 1 lab
	end
}

verify() {
	judge <<'EOT'
every_queue_closes(events)
part = phase(events, "off")
same(part.one("nvmet_rdma_ctrl_close").reason, "DELETED", "the target's close")
same(part.one("nvme_rdma_recovery").reason, "PEER_CLOSED", "recovery")
same(reasons(part, "nvme_rdma_queue_close"), ["PEER_CLOSED"] * 2, "the host's closes")
same(part.named("nvme_rdma_rejected").values("cm_status", "nvme_reject", "reject"),
     [(8, "NONE", "invalid_service_ID")] * 3, "rejects")
same(part.named("nvme_rdma_ctrl_failed").values("attempt"), [1, 2, 3], "failed attempts")
same(part.one("nvme_rdma_ctrl_open").attempt, 4, "the good attempt")
EOT
	ours_alone
	counts_match "$BOTH $CLIENT alone.txt" 3
	diagnose "$SERVER" connection_lost
	finds_once "$SERVER" connection_lost '.cause == "local_request" and .recovered'
	diagnose "$BOTH $CLIENT" connection_lost connect_rejected
	finds_once "$BOTH $CLIENT" connection_lost '.cause == "peer_closed" and .recovered'
	finds_once "$BOTH $CLIENT" connect_rejected
}
