# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# One block of the disk cannot be read. A scan meets it once in 64 reads.

guest() {
	begin
	table disk '0 80 linear /dev/ram0 0' '80 8 error' '88 65448 linear /dev/ram0 88'
	load scan read "$data" 4096 10 5
	end
}

verify() {
	assert_ge "$(saw scan failed)" 5 "failed reads"
	diagnose "both client server" io_errors
	finds_once "both client" io_errors ".requests == $(saw scan failed) and $(names victim scan)"
	finds_once "both server" io_errors '.party == "server"'
}
