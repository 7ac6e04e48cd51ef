# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A build creates and removes files, and for a while the disk makes each take 80 ms. Reads are cached.

guest() {
	begin
	load web read /run/vol/1 4096 5 8
	for step in {1..90}; do
		[ "$step" != 40 ] || disk slow 80
		[ "$step" != 55 ] || disk sound
		: >/run/vol/object
		rm /run/vol/object
		sleep 0.03
	done
	end
}

verify() {
	diagnose "both server" slow_server
	finds_once both slow_server "$(names victim web) | not"
}
