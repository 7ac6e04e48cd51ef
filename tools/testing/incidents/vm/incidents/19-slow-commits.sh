# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Buffered writes reach the server's cache at once, and for a while each fsync waits for its disk.

guest() {
	begin
	for step in {1..80}; do
		[ "$step" != 35 ] || disk slow 150
		[ "$step" != 50 ] || disk sound
		dd if=/dev/zero of=/run/vol/1 bs=64k count=3 conv=fsync,notrunc status=none
		sleep 0.05
	done
	end
}

verify() {
	finds_slow_disk
}
