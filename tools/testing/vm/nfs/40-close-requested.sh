# SPDX-License-Identifier: GPL-2.0
# The RPC layer closes on the client; then nfsd stops, and connects are rejected.

guest() {
	begin
	nfs_mount 3
	nfs_force_reconnect
	nfs_round_trip 4K 4K
	nfsd_stop
	wait_for 60 no_connections
	nfs_round_trip 4K 4K &
	wait_for 120 recorded xprtrdma_connect_failed
	nfsd_start
	wait $!
	finish
}

verify() {
	check <<'EOF'
same(faults(events, "xprtrdma"),
     [("REQUESTED", "RPC", "SUCCESS", 0), ("PEER_CLOSED", "PEER", "SUCCESS", 0)], "the client")
same(faults(events, "svcrdma"), [("REQUESTED", "RPC", "SUCCESS", 0)], "the server")

failures = events.named("xprtrdma_connect_failed")
same(failures.values("error"),
     [rc for rc in events.named("xprtrdma_connect").values("rc") if rc], "stock connects")
same(failures[0].get("peer", "device", "step", "error", "cm_event", "cm_status", "reject"),
     ("192.0.2.1:20049", "rxe1", "CONNECT", -111, "REJECTED", 8, "INVALID_SERVICE_ID"),
     failures[0])
assert failures[0].qp_num and re.fullmatch(r"192\.0\.2\.2:[1-9]\d*", failures[0].local)
EOF
}
