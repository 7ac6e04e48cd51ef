# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash

guest() {
	begin 4.2
	wire delay 60ms
	write_blocks /run/nfs/file 6 16k
	read_blocks /run/nfs/file 10
	wire
	end
}

verify() {
	diagnose "$BOTH $SERVER" slow_network
	finds_once "$BOTH" slow_network '.requests >= 16'
	diagnose "$CLIENT" slow_remote
	finds_once "$CLIENT" slow_remote '.requests >= 16'
}
