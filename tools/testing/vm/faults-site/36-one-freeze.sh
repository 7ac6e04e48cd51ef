# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The disk stands still once, for eight seconds, under one request.

guest() {
	begin
	load db write /run/vol/1 4096 10 12
	sleep 2
	dmsetup suspend disk --noudevsync --nolockfs
	sleep 8
	dmsetup resume disk --noudevsync
	end
}

verify() {
	diagnose both slow_server
	finds_once both slow_server "(.lost_ns / 1e6 / $(saw db worst_ms) - 1 | fabs) < 0.05"
}
