# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Someone cuts nfsd from 16 threads to 1, under 12 writers of a disk that takes 10 ms.

guest() {
	disk slow 10
	echo 16 >/proc/fs/nfsd/threads
	begin
	for file in {1..12}; do
		load db write "/run/vol/$file" 4096 20 9
	done
	sleep 4
	echo 1 >/proc/fs/nfsd/threads
	end
	echo 4 >/proc/fs/nfsd/threads
}

verify() {
	diagnose "both server" server_threads_busy
	finds_once "both server" server_threads_busy
	diagnose client slow_remote
}
