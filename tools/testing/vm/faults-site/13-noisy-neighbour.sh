# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# One process keeps all four nfsd threads on a slow disk, and a reader of memory waits.

guest() {
	disk slow 8
	begin
	load shell read /run/nfs/1 4096 20 9
	sleep 3
	load backup write /run/vol/1 4096 0 3 48
	end
}

verify() {
	assert_ge "$(saw shell worst_ms)" 50 "the reader's wait"
	diagnose both crowded_out server_threads_busy
	finds_once both crowded_out "$(names source backup) and $(names victim shell)"
}
