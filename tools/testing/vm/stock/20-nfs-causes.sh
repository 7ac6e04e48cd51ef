# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The server's post is refused; the client's queue pair reports a fatal event.

# fault NAME DEVICE FAULT
fault() {
	wait_for 120 has_queue_pairs rxe0 0
	nfs_mount 3
	recorder_start
	read_blocks /run/nfs/file 5
	inject "$2" "$3"
	read_blocks /run/nfs/file 5 64k
	record_stop "$1.dat"
	umount /run/nfs
}

guest() {
	fault refused rxe0 refuse
	# A stock client has no handler for such events. In later kernels, the core has one.
	[[ $RELEASE == 6.1.* ]] || fault fatal rxe1 fatal
}

verify() {
	fired refused.dat xprt_close svc_close
	lost_to refused post_failed
	[[ $RELEASE != 6.1.* ]] || return 0
	fired fatal.dat qp_event
	lost_to fatal qp_error
}
