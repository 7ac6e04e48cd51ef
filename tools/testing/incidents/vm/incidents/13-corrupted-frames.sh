# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# One frame in thirty has a bit flipped.

guest() {
	begin
	load db read /run/nfs/1 16384 10 14
	sleep 3
	wire corrupt 3%
	sleep 8
	wire corrupt 0%
	end
}

verify() {
	assert_ge "$(saw db worst_ms)" 100 "the reader's wait"
	diagnose both slow_network port_errors connection_lost
	check both 'first | .party == "network"' "the network is named"
}
