# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Healthy: threads are added and taken away, and the exports are read again, under load.

guest() {
	begin 4.2
	load db read /run/nfs/1 4096 10 8 2
	load web write /run/vol/1 4096 10 8
	for threads in 16 2 8 4; do
		sleep 1.5
		echo $threads >/proc/fs/nfsd/threads
		exportfs -f
	done
	end
}

verify() {
	healthy db web
}
