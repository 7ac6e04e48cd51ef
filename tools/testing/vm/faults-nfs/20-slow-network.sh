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
	diagnose "$BOTH $CLIENT $SERVER"
	finds "$BOTH" slow_network '.requests >= 16'
	finds "$CLIENT" slow_remote '.requests >= 16'
	clears "$BOTH $CLIENT $SERVER" 16 slow_server server_threads_busy credit_starved
}
