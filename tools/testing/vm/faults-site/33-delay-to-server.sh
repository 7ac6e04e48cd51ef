# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Packets to the server are held for 15 ms, and those to the client not at all.

guest() {
	begin
	load db read /run/nfs/1 4096 10 9
	sleep 3
	one_way to_server delay 15ms
	sleep 3
	one_way to_server
	end
}

verify() {
	diagnose both slow_network
	finds_once both slow_network '.cause == "to_server" and .party == "network" and .recovered'
}
