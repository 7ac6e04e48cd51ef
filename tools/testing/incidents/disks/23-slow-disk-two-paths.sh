# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# The disk is slow behind two sound paths. That is one fault, and no path's.

guest() {
	begin 2
	load db write "$data" 16384 10 9 2
	sleep 3
	disk slow 60
	sleep 3
	disk sound
	end
}

verify() {
	finds_slow_disk
}
