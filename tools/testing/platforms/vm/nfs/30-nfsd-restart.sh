# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# nfsd stops, and starts again once it has refused a connection.

guest() {
	local rejects writer

	begin
	rejects=$(cm_counter rxe1 cm_rx_msgs/rej)
	nfsd_stop
	write_blocks /run/nfs/1 4 64k &
	writer=$!
	wait_for 120 rejected_since "$rejects"
	nfsd_start
	wait $writer
	end
}

# Linux 5.10 keeps the connection manager's counters apart from the port's.
cm_counter() {
	counter "$@" 2>/dev/null || cat "/sys/class/infiniband_cm/$1/1/$2"
}

rejected_since() {
	[ "$(cm_counter rxe1 cm_rx_msgs/rej)" -gt "$1" ]
}

verify() {
	diagnose "$VIEWS client" connection_lost connect_rejected
	finds_once "$VIEWS client" connection_lost '.cause == "peer_closed" and .recovered'
	finds_once "$VIEWS client" connect_rejected
}
