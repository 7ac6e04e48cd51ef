# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Reads of the disk take 70 ms for three seconds. Writes go to its cache, as before.

guest() {
	begin
	load reports read "$data" 4096 10 9
	load logger write "$data" 4096 10 9
	sleep 3
	table disk '0 65536 delay /dev/ram0 0 70 /dev/ram0 0 0'
	sleep 3
	disk sound
	end
}

verify() {
	diagnose "both server" slow_server
	finds_once both slow_server "$(names victim reports) and ($(names victim logger) | not)"
	finds_once server slow_server
	diagnose client slow_remote
	finds_once client slow_remote
}
