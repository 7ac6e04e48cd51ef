# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# nfsd stops, and starts again once it has refused a connection.

guest() {
	local rejects writer

	begin
	rejects=$(counter rxe1 cm_rx_msgs/rej)
	mark stop
	nfsd_stop
	write_blocks /run/nfs/file 4 64k &
	writer=$!
	wait_for 120 counter_above rxe1 cm_rx_msgs/rej "$rejects"
	nfsd_start
	mark started
	wait $writer
	end
}

verify() {
	diagnose "$BOTH $CLIENT" connection_lost connect_rejected
	finds_once "$BOTH $CLIENT" connection_lost '.cause == "peer_closed" and .recovered'
	finds_once "$BOTH $CLIENT" connect_rejected
	diagnose "$SERVER" connection_lost
}
