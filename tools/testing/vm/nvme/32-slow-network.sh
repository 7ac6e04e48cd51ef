# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# The wire takes 60 ms each way. The RDMA Read is then slow, and the disk is not.

guest() {
	begin
	load 12
	sleep 5
	wire delay 60ms
	sleep 4
	wire
	end
}

verify() {
	judge <<'EOT'
whole_commands(events)
slow = [target for target in commands(phase(events, "wire: delay 60ms"), "nvmet")
        if "read" in target and "response" in target]
assert len(slow) > 5
for target in slow[1:]:
    assert target.ms("read", "read_done") > 115 and target.ms("execute", "response") < 20, target
EOT
	diagnose "$BOTH" slow_network
	finds_once "$BOTH" slow_network
}
