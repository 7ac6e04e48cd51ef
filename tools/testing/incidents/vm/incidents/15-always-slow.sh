# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The disk takes 90 ms a write from before the recording until after it.

guest() {
	disk slow 90
	begin
	load db write /run/vol/1 4096 10 6
	load web read /run/nfs/1 4096 10 6
	end
}

verify() {
	diagnose both slow_server
	finds_once both slow_server ".pattern == \"steady\" and $(names victim db)"
}
