# SPDX-License-Identifier: GPL-2.0
# Each side loses its device, and gets it back.

# replace_device DEVICE INTERFACE
replace_device() {
	echo "$1" >>removed
	rdma link delete "$1"
	wait_for 120 no_connections
	rdma link add "$1" type rxe netdev "$2"
	nfs_round_trip 4K 4K
}

guest() {
	begin
	nfs_mount 3
	nfs_round_trip 4K 4K
	replace_device rxe1 rdma1
	# A server from before this event frees its QP after the device has gone,
	# and soft-RoCE warns of that, with the stock module too.
	[ ! -d "$TRACEFS/events/rpcrdma/svcrdma_device_removal" ] || replace_device rxe0 rdma0
	finish
}

verify() {
	check <<'EOF'
for side, device in zip(("xprtrdma", "svcrdma"), open("removed").read().split()):
    closes(events, side)
    events.one(f"{side}_session_close", reason="DEVICE_REMOVED", by="DEVICE", device=device)
EOF
}
