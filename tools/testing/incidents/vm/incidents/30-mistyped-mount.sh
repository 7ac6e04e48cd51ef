# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Healthy: mounts of a path that is not exported fail, before and beside ordinary work.

guest() {
	mkdir -p /run/typo
	nfs_mount 3
	recorder_start
	workloads=()
	refute mount -t nfs -o vers=4.2,proto=rdma,port=20049 "$ADDR:/absent" /run/typo
	mount -t nfs -o vers=3,proto=rdma,port=20049,nolock "$ADDR:/run/disk" /run/vol
	load db read /run/nfs/1 4096 10 5
	sleep 2
	refute mount -t nfs -o vers=4.2,proto=rdma,port=20049 "$ADDR:/absent" /run/typo
	end
}

verify() {
	healthy db
}
