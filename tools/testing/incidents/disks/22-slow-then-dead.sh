# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# A dying disk is slow for three seconds, and then fails everything.

guest() {
	begin
	load db write "$data" 4096 10 8
	sleep 3
	disk slow 90
	sleep 3
	disk failing
	end
}

verify() {
	diagnose "both server" slow_server io_errors
	diagnose client slow_remote io_errors
	finds_once "both server" slow_server
	finds_once "both client server" io_errors ".requests == $(saw db failed) and .recovered != true"
	leads io_errors
}
