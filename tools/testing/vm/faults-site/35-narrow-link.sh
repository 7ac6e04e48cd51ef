# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The link falls to 8 Mb/s. Only large reads notice.

guest() {
	begin
	load video read /run/nfs/1 65536 40 8
	sleep 3
	wire rate 8mbit
	sleep 3
	wire
	end
}

verify() {
	diagnose both slow_network
	finds_once both slow_network "$(names victim video)"
}
