# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The wire is slow for a moment in every three seconds.

guest() {
	begin
	load db read /run/nfs/1 4096 20 22
	for _ in {1..7}; do
		sleep 2.8
		wire delay 80ms
		sleep 0.2
		wire
	done
	end
}

verify() {
	diagnose both slow_network
	finds_once both slow_network '.pattern == "periodic" and (.period_ns / 3e9 - 1 | fabs) < 0.1'
}
