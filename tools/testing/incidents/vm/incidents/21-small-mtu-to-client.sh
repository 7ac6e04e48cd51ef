# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For 40 s, frames of over 1 KiB to the client are dropped. Large reads stop, and small calls with them.

guest() {
	modprobe -a cls_basic em_meta act_gact sch_ingress
	tc qdisc add dev rdma1 ingress
	begin
	load video read /run/nfs/1 65536 20 46
	sleep 3
	tc filter add dev rdma1 ingress basic match 'meta(pkt_len gt 1024)' action drop
	sleep 40
	tc filter del dev rdma1 ingress
	end
	tc qdisc del dev rdma1 ingress
}

verify() {
	assert_ge "$(saw video worst_ms)" 30000 "the reader's wait"
	diagnose both slow_network connection_lost reconnect_storm port_errors
	check both 'first | .party == "network"' "the network is not blamed first"
	check both 'all(.party != "server" and .party != "client")' "a host is blamed"
}
