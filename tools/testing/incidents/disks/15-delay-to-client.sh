# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Packets to the client are held for 15 ms, under reads and writes.

guest() {
	begin
	load db write "$data" 16384 10 9
	load web read "$other" 4096 10 9
	sleep 3
	one_way to_client delay 15ms
	sleep 3
	wire
	end
}

verify() {
	diagnose both slow_network
	finds_once both slow_network '.party == "network" and .cause != "to_server"'
}
