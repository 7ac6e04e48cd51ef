# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Every 1.5 s the link to the server stands still for 200 ms, as in a storm of pause frames.

guest() {
	begin
	load db write "$data" 32768 5 12
	for _ in {1..7}; do
		sleep 1.48
		one_way to_server delay 200ms rate 10gbit
		sleep 0.02
		one_way to_server rate 10gbit
	done
	end
}

verify() {
	diagnose both slow_network
	finds_once both slow_network '.pattern == "periodic" and .cause != "to_client"'
	diagnose server slow_network
}
