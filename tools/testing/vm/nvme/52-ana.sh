# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# One of two paths is made inaccessible under load. Nothing fails, and nothing closes.

guest() {
	begin
	attach_spare
	wire delay 2ms
	load 2 --rate_iops=100
	sleep 1
	mark inaccessible
	ana inaccessible
	end
}

verify() {
	judge <<'EOT'
whole_commands(events)
same(events.named("nvme_rdma_recovery"), [], "recoveries")
same(len({host["send"].ctrl_id for host in commands(phase(events, "inaccessible"), "nvme")[-20:]
          if "send" in host}), 1, "paths in use at the end")
same(fio()["error"], 0, "fio's error")
EOT
	counts_match "$BOTH $CLIENT $SERVER" 3
	# The delay that keeps commands in flight does make that path the slow one.
	diagnose "$BOTH $SERVER" slow_network
	diagnose "$CLIENT" slow_remote
}
