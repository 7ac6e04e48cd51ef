# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The server's link goes down three times while the mount is idle. Soft-RoCE never
# carries its traffic again, so this is last.

guest() {
	begin
	load db read /run/nfs/1 4096 10 1
	settle
	for _ in 1 2 3; do
		ip link set rdma0 down
		sleep 2
		ip link set rdma0 up
		sleep 2
	done
	record_stop
}

verify() {
	diagnose both port_errors
	finds both port_errors '[.summary, .evidence] | tostring | contains("rxe0")'
}
