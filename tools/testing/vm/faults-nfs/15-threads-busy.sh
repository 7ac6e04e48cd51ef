# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Twelve writers on a slow disk, and four nfsd threads.

guest() {
	local file writers=()

	nfs_mount_disk
	record_start "${NFS_EVENTS[@]}"
	normal_io /run/nfs/1
	disk slow 150
	for file in /run/nfs/{1..12}; do
		write_blocks "$file" 6 &
		writers+=($!)
	done
	wait "${writers[@]}"
	disk sound
	end /run/nfs/1
}

verify() {
	diagnose "$BOTH $SERVER" slow_server server_threads_busy
	finds "$BOTH $SERVER" server_threads_busy '.requests >= 12'
	finds "$BOTH $SERVER" slow_server
	diagnose "$CLIENT" slow_remote
	finds "$CLIENT" slow_remote
}
