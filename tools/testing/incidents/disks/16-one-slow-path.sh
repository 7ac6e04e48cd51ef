# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Two paths take turns, and one of them has a delay from start to end.

guest() {
	wire delay 5ms
	begin 2
	load db read "$data" 4096 5 6
	end
}

verify() {
	diagnose both slow_network
	finds_once both slow_network '.connection | contains("192.0.2.1:")'
	diagnose client slow_remote
	finds_once client slow_remote '.connection | contains("192.0.2.1:")'
}
