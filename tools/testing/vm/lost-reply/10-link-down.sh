# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The link goes down with a reply posted. No call is running, and the client only waits.

nfsd_waits_for_disk() {
	grep -qs '(nfsd) D' /proc/[0-9]*/stat
}

guest() {
	nfs_mount_disk
	record_start "${NFS_EVENTS[@]}"
	normal_io /run/nfs/1
	dmsetup suspend disk --noudevsync --nolockfs
	write_blocks /run/nfs/1 1 &
	wait_for 60 nfsd_waits_for_disk
	sleep 1
	mark down
	tc qdisc change dev rdma0 root netem loss 100%
	dmsetup resume disk --noudevsync
	ip link set rdma0 down
	sleep 5
	mark end
	record_stop
}

verify() {
	diagnose "$BOTH $CLIENT $SERVER" connection_lost connect_stuck connect_failed unanswered
	finds "$BOTH $SERVER" connection_lost '.recovered == false'
	finds "$BOTH $CLIENT" unanswered
}
