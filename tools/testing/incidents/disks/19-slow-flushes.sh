# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# The disk's writes take 120 ms for a while, under a file system whose user calls fsync.

guest() {
	mkdir -p /run/fresh
	begin
	mkfs.ext4 -qF -O ^metadata_csum -E lazy_itable_init=0 "$data"
	mount "$data" /run/fresh
	for step in {1..90}; do
		[ "$step" != 40 ] || disk slow 120
		[ "$step" != 55 ] || disk sound
		dd if=/dev/zero of=/run/fresh/log bs=4k count=1 oflag=append conv=fsync,notrunc status=none
		sleep 0.05
	done
	umount /run/fresh
	end
}

verify() {
	finds_slow_disk
}
