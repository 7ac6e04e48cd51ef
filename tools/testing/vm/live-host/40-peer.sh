# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# --peer keeps the client's RPCs to another server out of the kernel's buffer.

OTHER=192.0.2.9

guest() {
	serve
	ip addr add $OTHER/24 dev rdma0
	mkdir /run/other
	mount -t nfs -o vers=3,proto=rdma,port=20049,nolock $OTHER:/run/export /run/other
	nfs_mount 3
	start peer record --peer "$ADDR" -o peer.dat
	read_blocks 30
	read_blocks 50 /run/other/data
	stop peer
	umount /run/other /run/nfs
}

verify() {
	trace-cmd report peer.dat >events
	assert_eq "$(count 'rpc_stats_latency: .* READ ' events)" 30 "the client's READs"
	refute_grep 'not filtered' peer.err
	summarise peer.dat
	assert_eq "$(query peer.json 'd["requests"]["pending"]')" 0 "requests left half seen"
}
