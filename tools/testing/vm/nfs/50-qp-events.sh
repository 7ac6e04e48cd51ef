# SPDX-License-Identifier: GPL-2.0
# Both sides report their QP's events. A fatal one is why the connection closes.

guest() {
	local side

	begin
	nfs_mount 3
	for side in client server; do
		inject $side established
		nfs_round_trip 4K 4K
		inject $side fatal
		nfs_round_trip 4K 4K
	done
	finish
}

verify() {
	check <<'EOF'
for side in ("xprtrdma", "svcrdma"):
    harmless, fatal = events.named(f"{side}_qp_event")
    same((harmless.event, fatal.event), ("COMM_EST", "QP_FATAL"), side)
    close = events.one(f"{side}_session_close", reason="QP_ERROR", by="DEVICE")
    same(harmless.get(*IDENTITY), close.get(*IDENTITY), side)
    same(fatal.get(*IDENTITY), close.get(*IDENTITY), side)
    closes(events, side)
same(len(events.named("svcrdma_qp_error")), 2, "the stock events")
EOF
}
