# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Healthy: the client unmounts, and at once the server is stopped, and started again.

guest() {
	begin 4.1 nconnect=2
	load db read /run/nfs/1 4096 10 1
	load web write /run/vol/1 4096 10 1
	settle
	umount /run/nfs /run/vol
	sleep 0.2
	nfsd_stop
	sleep 1
	nfsd_start
	nfs_mount 3
	mount -t nfs -o vers=3,proto=rdma,port=20049,nolock "$ADDR:/run/disk" /run/vol
	load db read /run/nfs/1 4096 10 1
	end
}

verify() {
	healthy db web
}
