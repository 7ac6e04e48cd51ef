# SPDX-License-Identifier: GPL-2.0
# Signaling comes and goes under RPCs with several MRs, across reconnects. Then rmmod.
# A FastReg that shared its completion entry with LocalInv would crash here.

toggle() {
	local event=$TRACEFS/events/rpcrdma/xprtrdma_fastreg_done/enable

	until [ -e /run/stop ]; do
		nfs_signal Y
		sleep 0.3
		echo 0 >"$event"
		echo 1 >"$event"
		sleep 0.3
		nfs_signal N
		nfs_emit_state
	done
}

stress() {
	local toggler fio round

	begin
	nfs_mount 3
	echo rpcrdma:xprtrdma_{fastreg_done,session_open,session_close} >"$TRACEFS/set_event"
	rm -f /run/stop
	toggle &
	toggler=$!
	(
		until [ -e /run/stop ]; do
			fio --name=load --filename=/run/nfs/stress --size=16M --bs=256k --iodepth=16 \
				--ioengine=libaio --direct=1 --rw=randwrite --verify=crc32c \
				--verify_fatal=1 --verify_state_save=0 --thread --minimal >>fio.txt
		done
	) &
	fio=$!
	for round in 1 2 3 4; do
		wait_for 200 recorded 'fastreg_done.*SUCCESS' $((round * 300))
		[ $round = 4 ] || nfs_force_reconnect
	done
	touch /run/stop
	wait $fio
	wait $toggler
	finish
	nfs_unload
	refute test -e /sys/kernel/debug/rpcrdma
	nfs_reload ours
	cat /sys/kernel/slab/kmalloc-256/{poison,red_zone,sanity_checks} | xargs >slub_debug
}

guest() {
	impatiently stress
}

verify() {
	assert_eq "$(<slub_debug)" "1 1 1" "poisoning, red zones and sanity checks"
	assert_eq "$(cut -d';' -f5 fio.txt | sort -u)" 0 "fio's errors"
	check <<'EOF'
done = events.named("xprtrdma_fastreg_done", status="SUCCESS")
assert len(done) >= 1200 and len(set(done.values("conn"))) >= 4
assert max(Counter(done.values("conn", "xid")).values()) > 1, "no RPC had several MRs"
assert len(events.named("xprtrdma_session_close", reason="REQUESTED")) >= 3
EOF
}
