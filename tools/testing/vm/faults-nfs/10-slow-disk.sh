# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# One writer on a slow disk: three nfsd threads stay idle.

guest() {
	nfs_mount_disk
	record_start "${NFS_EVENTS[@]}"
	normal_io /run/nfs/1
	disk slow 300
	write_blocks /run/nfs/1 12
	disk sound
	end /run/nfs/1
}

verify() {
	diagnose "$BOTH $SERVER" slow_server
	finds_once "$BOTH $SERVER" slow_server '.requests >= 12'
	diagnose "$CLIENT" slow_remote
	finds_once "$CLIENT" slow_remote '.requests >= 12'
}
