# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# The disk is slow under 100 threads, so that RNBD's permits run out as well.

guest() {
	begin
	load db write "$data" 4096 200 9 100
	sleep 3
	disk slow 300
	sleep 3
	disk sound
	end
}

verify() {
	diagnose "both server" slow_server
	finds_once "both server" slow_server
	diagnose client slow_remote
	finds_once client slow_remote
}
