# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# nfsd is left with one thread, so a reader of memory waits behind each write to a disk.

guest() {
	disk slow 40
	begin
	load web read /run/nfs/1 4096 10 9
	load db write /run/vol/1 4096 5 9
	sleep 3
	echo 1 >/proc/fs/nfsd/threads
	sleep 3
	echo 4 >/proc/fs/nfsd/threads
	end
}

verify() {
	assert_ge "$(saw web worst_ms)" 25 "the reader's wait"
	diagnose both server_threads_busy crowded_out slow_server
	finds_once both server_threads_busy "$(names victim web)"
}
