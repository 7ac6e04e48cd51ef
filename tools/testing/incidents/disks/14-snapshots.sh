# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Every two seconds the disk stands still for 300 ms, as for a snapshot.

guest() {
	begin
	load db write "$data" 4096 5 14
	for _ in {1..6}; do
		sleep 1.7
		dmsetup suspend disk --noudevsync --nolockfs
		sleep 0.3
		dmsetup resume disk --noudevsync
	done
	end
}

verify() {
	finds_slow_disk '.pattern == "periodic"'
}
