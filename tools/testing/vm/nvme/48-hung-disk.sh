# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# The backing device hangs for seven seconds, and commands time out after two.

guest() {
	begin
	io_timeout 2000
	load 12
	sleep 3
	mark hung
	dmsetup suspend --noudevsync --nolockfs disk
	sleep 7
	mark resumed
	dmsetup resume --noudevsync disk
	end
}

verify() {
	judge <<'EOT'
every_queue_closes(events)
part = phase(events, "hung")
same(set(reasons(part, "nvme_rdma_recovery")), {"TIMEOUT"}, "recoveries")
# The wire is sound, and the target began the command but never answered.
timeout = part.named("nvme_rdma_timeout")[0]
same(timeout.get("qid", "timeout_ms", "awaited", "state"), (1, 2000, 1, "LIVE"), "timeout")
assert part.named("nvmet_rdma_execute", qid=1, cid=timeout.cid)
same(part.named("nvmet_rdma_response", qid=1, cid=timeout.cid), [], "responses")
same(part.named("nvmet_rdma_queue_free", qid=1), [], "queues freed while the disk hung")
assert phase(events, "resumed").named("nvmet_rdma_queue_free", qid=1)
same(fio()["error"], 0, "fio's error")
EOT
	counts_match "$BOTH $CLIENT" 3
	diagnose "$BOTH $CLIENT $SERVER" connection_lost reconnect_storm
	finds "$BOTH $SERVER" connection_lost '.cause == "command_timeout" and .party == "server" and .recovered'
	finds client connection_lost '.cause == "command_timeout" and (.summary | test("had acknowledged"))'
}
