# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# A real-time process takes the only processor in bursts. The wire and the disk are sound.

guest() {
	wire delay 2ms
	begin
	load db write "$data" 4096 0 5
	sleep 2
	load hog spin - 250 60 1.5
	end
}

verify() {
	assert_ge "$(saw db worst_ms)" 200 "the writer's wait"
	diagnose "both client server" host_stalled
	finds_once "both client server" host_stalled
}
