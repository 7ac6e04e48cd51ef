# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The server's answers are lost, so its new path stays in CONNECTING.

guest() {
	local requests mapper

	requests=$(counter rxe0 cm_rx_msgs/req)
	record_start "${RNBD_EVENTS[@]}"
	tc qdisc change dev rdma0 root netem loss 100%
	# Whether it connects in the end or not, it must leave no disk behind.
	rnbd_map_device /dev/missing &>/dev/null &
	mapper=$!
	wait_for 60 counter_above rxe0 cm_rx_msgs/req "$requests"
	sleep 7
	mark end
	record_stop
	wire
	# Or the next scenario would see its end.
	refute wait $mapper
}

verify() {
	diagnose "$BOTH $CLIENT $SERVER" connect_stuck
	finds_once "$BOTH $CLIENT $SERVER" connect_stuck
	finds "$SERVER" connect_stuck '[.summary, .evidence] | tostring | contains("CONNECTING")'
}
