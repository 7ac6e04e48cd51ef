# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# One of a connection's two disks is slow for a while, beside a busier one that is not.

guest() {
	begin
	load db write "$data" 4096 20 9
	load web write "$other" 4096 2 9
	sleep 3
	disk slow 40
	sleep 3
	disk sound
	end
}

verify() {
	diagnose both slow_server
	finds_once both slow_server "$(names victim db) and $(names victim "$(<data-disk)") and
		($(names victim web) or $(names victim "$(<other-disk)") | not)"
}
