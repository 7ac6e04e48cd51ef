# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# The wire's delay grows in steps, from 1 ms to 20 ms each way.

guest() {
	wire delay 1ms
	begin
	load db read "$data" 4096 5 22
	for delay in {2..20..2}; do
		sleep 2
		wire delay "${delay}ms"
	done
	end
}

verify() {
	diagnose both slow_network
	finds_once both slow_network '.pattern == "trend"'
	diagnose client slow_remote
	finds_once client slow_remote '.pattern == "trend"'
	diagnose server
}
