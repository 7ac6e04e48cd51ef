# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A real-time process takes the only processor in bursts. The wire and the disk are sound.

guest() {
	wire delay 2ms
	begin
	load db read /run/nfs/1 4096 0 5
	sleep 2
	load hog spin - 250 60 1.5
	end
}

verify() {
	assert_ge "$(saw db worst_ms)" 200 "the reader's wait"
	diagnose both host_stalled
	leads host_stalled
	diagnose "client server" host_stalled
	finds client host_stalled '.party == "client"'
	finds server host_stalled '.party == "server"'
}
