# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Healthy: an automounter mounts and unmounts NFSv4.2 every second, beside steady NFSv3 work.

guest() {
	mkdir -p /run/auto
	begin
	load db read /run/nfs/1 4096 10 8
	for _ in 1 2 3 4 5 6; do
		mount -t nfs -o vers=4.2,proto=rdma,port=20049 "$ADDR:/" /run/auto
		cat /run/auto/2 >/dev/null
		umount /run/auto
		sleep 1
	done
	end
}

verify() {
	healthy db
}
