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
	diagnose "$BOTH $CLIENT $SERVER"
	finds "$BOTH $SERVER" slow_server '.requests >= 12'
	finds "$CLIENT" slow_remote '.requests >= 12'
	clears "$BOTH $CLIENT $SERVER" 12 slow_network server_threads_busy credit_starved
}
