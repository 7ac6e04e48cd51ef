# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The recorder stands still while a healthy mount overruns its buffer.

# Until then, a gap would look like a buffer that wrapped before the recording began.
each_cpu_was_read() {
	write_blocks /run/nfs/file 4 64k
	! grep -qx 'read events: 0' "$TRACING"/per_cpu/cpu*/stats
}

guest() {
	local readers

	nfs_mount 3
	record_start "${NFS_EVENTS[@]}" -b 64 -s 1000
	wait_for 120 each_cpu_was_read
	# shellcheck disable=SC2154
	mapfile -t readers < <(pgrep -P "$recorder" trace-cmd)
	kill -STOP "${readers[@]}"
	write_blocks /run/nfs/file 40 64k
	kill -CONT "${readers[@]}"
	read_blocks /run/nfs/file 4 64k
	umount /run/nfs
	record_stop
}

verify() {
	diagnose "$BOTH $CLIENT $SERVER" events_lost
	finds_once "$BOTH $CLIENT $SERVER" events_lost
}
