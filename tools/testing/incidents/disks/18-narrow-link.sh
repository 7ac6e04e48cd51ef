# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# The link falls to 8 Mb/s under large writes. The disk is sound.

guest() {
	begin
	load video write "$data" 65536 40 8
	sleep 3
	wire rate 8mbit
	sleep 3
	wire rate 0bit
	end
}

verify() {
	diagnose both slow_network
	finds_once both slow_network "$(names victim video)"
	diagnose server slow_network
}
