# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash

guest() {
	begin 7
	io_timeout 2000
	dmsetup suspend --noudevsync --nolockfs disk
	sleep 3.5
	dmsetup resume --noudevsync disk
	end
}

verify() {
	counts_match "$VIEWS client" 3
	diagnose "$VIEWS server" connection_lost slow_server
	finds_once "$VIEWS server" connection_lost \
		'.cause == "command_timeout" and .party == "server" and .recovered'
}
