# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# For a minute, a switch drops frames of over 1 KiB. Small messages, such as a connect, get through.

guest() {
	tc qdisc add dev rdma0 ingress
	begin
	load db write "$data" 32768 20 66
	sleep 3
	tc filter add dev rdma0 ingress basic match 'meta(pkt_len gt 1024)' action drop
	sleep 60
	tc filter del dev rdma0 ingress
	end
	tc qdisc del dev rdma0 ingress
}

# NVMe's command times out. RNBD has no timeout, and soft-RoCE sends its write again for as
# long as the small last packet of each try draws a NAK.
verify() {
	if is_nvme; then
		diagnose both connection_lost
		# The host's port is in the same guest, so this view has its counters too.
		diagnose server connection_lost port_errors
		finds_once "both server" connection_lost '.party == "network" and (.advice | contains("MTU"))'
	else
		diagnose both slow_network
		finds_once both slow_network '.cause == "retransmits"'
	fi
}
