# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The exported file system is frozen for a snapshot. Reads go on, and writes wait.

guest() {
	preload fsfreeze
	begin
	load db write /run/vol/1 4096 10 9 2
	load web read /run/vol/2 4096 10 9
	sleep 2
	fsfreeze -f /run/disk
	sleep 4
	fsfreeze -u /run/disk
	end
}

verify() {
	diagnose both slow_server
	finds_once both slow_server "$(names victim db) and ($(names victim web) | not)"
}
