# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Each side loses its device. This takes the wire away, so it comes last.

guest() {
	begin
	mark host
	rdma link delete rxe1
	sleep 1
	rdma link add rxe1 type rxe netdev rdma1
	attach
	mark target
	rdma link delete rxe0
	sleep 1
	end
}

verify() {
	judge <<'EOT'
every_queue_closes(events)
same(reasons(phase(events, "target"), "nvmet_rdma_queue_close"), ["DEVICE_REMOVED"] * 2, "the target")
same(reasons(phase(events, "host"), "nvme_rdma_ctrl_close"), ["DEVICE_REMOVED"], "the host")
EOT
	diagnose "$BOTH $CLIENT $SERVER" connection_lost connect_rejected connect_failed
	finds "$BOTH $CLIENT" connection_lost '.cause == "device_removed" and .party == "client"'
	finds "$BOTH server" connection_lost '.cause == "device_removed" and .party == "server"'
}
