# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Healthy: processes are killed with I/O in flight, over a wire of 2 ms.

guest() {
	wire delay 1ms
	begin 4.2
	load db read /run/nfs/1 4096 10 6
	for _ in 1 2 3 4 5; do
		/run/workload victim write /run/nfs/2 65536 0 60 4 &
		sleep 0.7
		kill -9 $!
		wait $! || true
	done
	end
}

verify() {
	healthy db
}
