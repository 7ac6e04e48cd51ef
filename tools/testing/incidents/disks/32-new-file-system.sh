# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Healthy: mkfs, a mount, buffered writes, their flushes and an unmount.

guest() {
	mkdir -p /run/fresh
	begin
	load db read "$other" 4096 10 4
	mkfs.ext4 -qF -O ^metadata_csum -E lazy_itable_init=0 "$data"
	mount "$data" /run/fresh
	for file in /run/fresh/{1..4}; do
		dd if=/dev/zero of="$file" bs=1M count=3 conv=fsync status=none
		sleep 0.5
	done
	umount /run/fresh
	end
}

verify() {
	healthy db
}
