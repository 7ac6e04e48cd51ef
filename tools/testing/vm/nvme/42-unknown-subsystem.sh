# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# The connection is accepted, and the Connect command refused.

guest() {
	prepare
	serve
	record
	for _ in 1 2 3; do
		refute nvme_connect missing rdma "$ADDR" "host_traddr=$PEER"
		sleep 1
	done
	end
}

verify() {
	judge <<'EOT'
same(events.named("nvme_rdma_ctrl_connect").values("subsysnqn"), [f"{NQN}:missing"] * 3, "NQN")
for name in "nvmet_rdma_response", "nvme_rdma_connect_failed", "nvme_rdma_ctrl_failed":
    same(events.named(name).values("nvme_status"), [0x4182] * 3, name)
same(reasons(events, "nvme_rdma_ctrl_close"), ["CONNECT_FAILED"] * 3, "closes")
same(events.named("nvme_rdma_rejected", "nvme_rdma_queue_open", "nvmet_rdma_queue_open"), [], "events")
EOT
	diagnose "$BOTH $CLIENT $SERVER" connect_rejected
	finds_once "$BOTH $CLIENT $SERVER" connect_rejected '.summary | test("^3 .*0x4182")'
}
