# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# rping's first message is no RPC-over-RDMA header, and it gives up on nfsd's answer.

guest() {
	begin
	timeout 60 rping -c -I "$PEER" -a "$ADDR" -p 20049 -C 1 || true
	end
}

verify() {
	# The stranger's own connection fails too, but never the mount's.
	diagnose "$BOTH $SERVER" protocol_error connection_lost
	finds "$BOTH $SERVER" protocol_error '.requests <= 1'
	diagnose "$CLIENT"
}
