# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash

guest() {
	begin
	wire delay 60ms
	write_blocks /dev/rnbd0 8
	read_blocks /dev/rnbd0 8
	wire
	end
}

verify() {
	diagnose "$BOTH $SERVER" slow_network
	finds_once "$BOTH" slow_network '.requests >= 16'
	diagnose "$CLIENT" slow_remote
	finds_once "$CLIENT" slow_remote '.requests >= 16'
}
