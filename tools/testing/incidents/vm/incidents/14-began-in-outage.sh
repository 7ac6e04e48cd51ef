# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# nfsd is down already when the recording begins, and comes back.

guest() {
	nfs_mount 3
	mount -t nfs -o vers=3,proto=rdma,port=20049,nolock "$ADDR:/run/disk" /run/vol
	workloads=()
	load db read /run/nfs/1 4096 10 40
	sleep 1
	nfsd_stop
	sleep 2
	recorder_start
	sleep 8
	nfsd_start
	end
}

verify() {
	diagnose both connection_lost connect_rejected
	finds both connect_rejected '.party == "server" and .recovered'
}
