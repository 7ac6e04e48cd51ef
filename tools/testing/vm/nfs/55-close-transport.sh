# SPDX-License-Identifier: GPL-2.0
# A refused post on either side, and a call that is never answered.

guest() {
	begin sunrpc:xprt_timer
	nfs_mount 3
	inject client refuse
	nfs_round_trip 4K 4K
	inject server refuse
	nfs_round_trip 64K 64K
	finish
	mv trace refused

	begin sunrpc:xprt_timer
	nfs_mount 3 timeo=20
	inject client lose
	stat -f /run/nfs
	finish
}

verify() {
	check refused <<'EOF'
refused = ("POST_FAILED", "TRANSPORT", "SUCCESS", -12)
same(faults(events, "xprtrdma"), [refused, ("PEER_CLOSED", "PEER", "SUCCESS", 0)], "the client")
same(faults(events, "svcrdma"), [refused], "the server")
EOF
	check <<'EOF'
assert events.named("xprt_timer")
same(set(faults(events, "xprtrdma")), {("RPC_TIMEOUT", "RPC", "SUCCESS", 0)}, "the client")
EOF
}
