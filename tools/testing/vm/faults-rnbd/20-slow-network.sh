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
	diagnose "$BOTH $CLIENT $SERVER"
	finds "$BOTH" slow_network '.requests >= 16'
	finds "$CLIENT" slow_remote '.requests >= 16'
	clears "$BOTH $CLIENT $SERVER" 16 slow_server server_threads_busy credit_starved
}
