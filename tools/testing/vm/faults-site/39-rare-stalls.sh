# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The disk pauses five times, at no fixed period, beside a busy and sound export.

guest() {
	begin
	load web read /run/nfs/1 4096 8 16
	load db write /run/vol/1 4096 30 16
	for quiet in 1.3 0.7 4.1 2.2 5.3; do
		sleep $quiet
		dmsetup suspend disk --noudevsync --nolockfs
		sleep 0.3
		dmsetup resume disk --noudevsync
	done
	end
}

verify() {
	diagnose both slow_server
	finds_once both slow_server ".pattern == \"recurring\" and $(names victim db) and
		($(names victim web) | not)"
}
