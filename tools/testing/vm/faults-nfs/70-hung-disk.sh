# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The disk stops answering, and the recording ends before it resumes.

guest() {
	local writer

	nfs_mount_disk
	record_start "${NFS_EVENTS[@]}"
	normal_io /run/nfs/1
	dmsetup suspend disk --noudevsync --nolockfs
	mark suspended
	write_blocks /run/nfs/1 1 &
	writer=$!
	sleep 5
	mark end
	record_stop
	dmsetup resume disk --noudevsync
	wait $writer
	umount /run/nfs
}

verify() {
	diagnose "$BOTH $CLIENT $SERVER" unanswered
	finds_once "$BOTH $CLIENT $SERVER" unanswered '.requests == 1'
}
