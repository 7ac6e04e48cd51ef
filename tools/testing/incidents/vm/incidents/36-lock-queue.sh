# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Healthy: four programs take turns at one lock, and each holds it for 200 ms.

guest() {
	preload flock
	mkdir -p /run/locks
	begin
	mount -t nfs -o vers=4.1,proto=rdma,port=20049 "$ADDR:/" /run/locks
	load db read /run/nfs/1 4096 10 5
	for _ in {1..4}; do
		for _ in {1..5}; do flock /run/locks/2 sleep 0.2; done &
		workloads+=($!)
	done
	settle
	umount /run/locks
	end
}

verify() {
	healthy db
}
