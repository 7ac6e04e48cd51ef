# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# The disk takes 200 ms from before the recording until after it.

guest() {
	disk slow 200
	begin
	load db write "$data" 4096 10 6
	end
}

verify() {
	diagnose "both server" slow_server
	finds_once "both server" slow_server '.pattern == "steady" and .recovered != true'
	diagnose client slow_remote
	finds_once client slow_remote
}
