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
	finds_slow_disk
}
