# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The disk hangs with all four nfsd threads on it, and still does when the recording ends.

guest() {
	begin
	load web read /run/nfs/1 4096 10 12
	sleep 2
	dmsetup suspend disk --noudevsync --nolockfs
	load db write /run/vol/1 4096 10 10 6
	sleep 8
	record_stop
	dmsetup resume disk --noudevsync
	settle
	umount /run/nfs /run/vol
}

verify() {
	diagnose both unanswered slow_server server_threads_busy crowded_out
	leads unanswered ".party == \"server\" and $(names victim db)"
}
