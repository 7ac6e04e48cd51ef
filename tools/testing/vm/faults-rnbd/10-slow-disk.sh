# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash

guest() {
	begin
	disk slow 150
	write_blocks /dev/rnbd0 12
	disk sound
	end
}

verify() {
	diagnose "$BOTH $CLIENT $SERVER"
	finds "$BOTH $SERVER" slow_server '.requests >= 12'
	finds "$CLIENT" slow_remote '.requests >= 12'
	clears "$BOTH $CLIENT $SERVER" 12 slow_network server_threads_busy credit_starved
}
