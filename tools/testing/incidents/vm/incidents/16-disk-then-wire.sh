# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The disk is slow for two seconds, and later the wire is.

guest() {
	begin
	load db write /run/vol/1 4096 5 12
	sleep 2
	disk slow 30
	sleep 2
	disk sound
	sleep 3
	wire delay 12ms
	sleep 2
	wire
	end
}

verify() {
	diagnose both slow_server slow_network
	finds_once both slow_server '.caused_by == null'
	finds_once both slow_network '.caused_by == null'
}
