# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Healthy: a copy through the page cache, which is written back in bursts.

guest() {
	begin 4.2
	for _ in 1 2 3; do
		load db read /run/nfs/1 4096 10 1
		settle
		dd if=/dev/zero of=/run/nfs/copy bs=1M count=8 conv=fsync status=none
	done
	end
	rm /run/export/copy
}

verify() {
	healthy db
}
