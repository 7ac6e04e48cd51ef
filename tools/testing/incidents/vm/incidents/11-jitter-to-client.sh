# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Packets to the client are held for 10 to 30 ms, in order.

guest() {
	begin
	load db write /run/nfs/1 512 10 9
	sleep 3
	one_way to_client delay 20ms 10ms rate 1gbit
	sleep 3
	one_way to_client rate 0bit
	end
}

verify() {
	diagnose both slow_network
	finds_once both slow_network '.cause == "to_client" and .party == "network"'
}
