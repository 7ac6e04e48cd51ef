# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The client's device goes away. The removal blocks while a disk is mapped, so this is last.

guest() {
	begin
	mark remove
	rdma link delete rxe1 &>/dev/null &
	wait_for 60 path_is "$ADDR" disconnected
	refute write_blocks /dev/rnbd0 1
	record_stop
}

verify() {
	diagnose "$BOTH $CLIENT $SERVER" connection_lost io_errors
	finds_once "$BOTH $CLIENT" connection_lost '.cause == "device_removed"'
	finds "$BOTH $CLIENT" io_errors
}
