# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The link goes down under load and stays down. The mount never recovers, so this is last.

guest() {
	local sent

	begin
	sent=$(counter rxe1 hw_counters/sent_pkts)
	while write_blocks /run/nfs/file 50 256k; do :; done &>/dev/null &
	wait_for 60 counter_above rxe1 hw_counters/sent_pkts $((sent + 200))
	mark down
	ip link set rdma0 down
	sleep 15
	mark end
	record_stop
}

verify() {
	diagnose "$BOTH $CLIENT $SERVER" connection_lost connect_stuck connect_failed unanswered
	finds "$BOTH" connection_lost '.recovered == false'
	# A client whose last Send was acknowledged only waits, and so sees no error.
	if grep -qE 'xprtrdma_wc_.*_ERR|xprt_disconnect' client.txt; then
		finds "$CLIENT" connection_lost '.recovered == false'
	else
		diagnose "$CLIENT" unanswered
	fi
	finds "$BOTH $CLIENT" unanswered
}
