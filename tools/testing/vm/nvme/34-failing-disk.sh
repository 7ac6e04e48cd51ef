# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# The backing device fails everything for a second. The connection stays up.

guest() {
	begin
	load 6 --continue_on_error=all
	sleep 3
	disk failing
	sleep 1
	disk sound
	end
}

verify() {
	judge <<'EOT'
failed = [host for host, _ in whole_commands(events) if host["response"].nvme_status]
assert len(failed) > 10
same(len(failed), fio()["total_err"], "failed commands")
same(events.named("nvme_rdma_recovery"), [], "recoveries")
EOT
	diagnose "$BOTH $CLIENT $SERVER" io_errors
	finds_once "$BOTH $CLIENT $SERVER" io_errors ".requests == $(jq '.jobs[0].total_err' load.json)"
}
