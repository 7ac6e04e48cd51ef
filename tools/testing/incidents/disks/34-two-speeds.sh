# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Healthy: work moves from a disk in memory to one that always takes 12 ms, and back.

guest() {
	disk slow 12
	begin
	for disk in "$other" "$data" "$other"; do
		load db write "$disk" 4096 5 3
		settle
	done
	end
}

verify() {
	healthy db
}
