# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# The backing device delays writes.

guest() {
	begin
	load 12
	sleep 5
	disk slow 400
	sleep 4
	disk sound
	end
}

verify() {
	judge <<'EOT'
whole_commands(events)
# Mending the disk lets the last ones go early.
part = phase(events, "disk: slow 400")
slow = [target for target in commands(part, "nvmet")
        if target["recv"].opcode == WRITE and target["recv"].time_ns < part[-1].time_ns - 600 * MS]
assert len(slow) > 5
for target in slow:
    assert target.ms("execute", "response") > 390 and target.ms("recv", "execute") < 20, target
EOT
	ours_alone
	counts_match "$BOTH $CLIENT $SERVER" 3
	diagnose "$BOTH $SERVER alone.txt" slow_server
	finds_once "$BOTH $SERVER alone.txt" slow_server
	diagnose "$CLIENT" slow_remote
	finds_once "$CLIENT" slow_remote
}
