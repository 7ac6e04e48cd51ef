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
	diagnose "$BOTH $SERVER" slow_server
	finds_once "$BOTH $SERVER" slow_server '.requests >= 12'
	diagnose "$CLIENT" slow_remote
	finds_once "$CLIENT" slow_remote '.requests >= 12'
}
