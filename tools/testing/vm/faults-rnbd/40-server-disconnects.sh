# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The server closes the only path. RTRS would wait 30 s to reconnect, so it is told to.

guest() {
	begin
	mark disconnect
	echo 1 >"$(echo "/sys/class/rtrs-server/$SCENARIO/paths/"*)/disconnect"
	wait_for 60 path_is "$ADDR" disconnected
	refute write_blocks /dev/rnbd0 1
	wait_for 60 test ! -e "/sys/class/rtrs-server/$SCENARIO"
	echo 1 >"$(client_path "$ADDR")/reconnect"
	wait_for 60 read_blocks /dev/rnbd0 1
	end
}

verify() {
	diagnose "$BOTH $CLIENT $SERVER" connection_lost io_errors
	finds_once "$BOTH $CLIENT" connection_lost '.cause == "peer_closed" and .recovered'
	finds "$BOTH $CLIENT" io_errors
}
