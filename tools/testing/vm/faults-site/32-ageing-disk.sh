# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The disk gets slower in steps, from 4 ms to 44 ms a write.

guest() {
	disk slow 4
	begin
	load db write /run/vol/1 4096 5 22
	for delay in {8..44..4}; do
		sleep 2
		disk slow "$delay"
	done
	end
}

verify() {
	diagnose both slow_server
	finds_once both slow_server '.pattern == "trend" and .party == "server"'
	diagnose server slow_server
	finds_once server slow_server '.pattern == "trend"'
}
