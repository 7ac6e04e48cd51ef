# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash

guest() {
	begin
	disk failing
	for _ in 1 2 3; do
		refute write_blocks /dev/rnbd0 1
		refute read_blocks /dev/rnbd0 1
	done
	disk sound
	end
}

verify() {
	diagnose "$BOTH $CLIENT $SERVER" io_errors
	finds_once "$BOTH $CLIENT $SERVER" io_errors '.requests == 6'
}
