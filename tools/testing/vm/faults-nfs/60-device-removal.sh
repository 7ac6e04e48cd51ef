# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The client's device goes away, and comes back.

guest() {
	begin
	mark remove
	rdma link delete rxe1
	rdma link add rxe1 type rxe netdev rdma1
	mark added
	end
}

verify() {
	diagnose "$BOTH $CLIENT $SERVER" connection_lost connect_failed
	finds_once "$BOTH $CLIENT" connection_lost '.cause == "device_removed" and .recovered'
}
