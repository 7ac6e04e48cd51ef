# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# NFS steps for a guest, on top of scripts/lab/guest.sh.

TRACEFS=/sys/kernel/tracing

nfsd_stop() {
	echo 0 >/proc/fs/nfsd/threads
}

nfsd_start() {
	rpc.nfsd --grace-time 10 --lease-time 10 --rdma=20049 4
	echo Y >/proc/fs/nfsd/v4_end_grace || true
}

nfs_module_unused() {
	[ "$(</sys/module/rpcrdma/refcnt)" = 0 ]
}

# Remove rpcrdma, once its last connection has gone.
nfs_unload() {
	[ ! -e /proc/fs/nfsd/threads ] || nfsd_stop
	[ -d /sys/module/rpcrdma ] || return 0
	wait_for 120 nfs_module_unused
	rmmod rpcrdma
}

# nfs_reload ours|stock: change modules, and restart nfsd if this guest has it.
nfs_reload() {
	nfs_unload
	if [ "$1" = ours ]; then
		load_module "$MODULES/rpcrdma.ko"
	else
		modprobe rpcrdma
	fi
	[ ! -e /proc/fs/nfsd/threads ] || nfsd_start
}

# nfs_signal Y|N: whether FastReg work requests are signaled.
nfs_signal() {
	echo "$1" >/sys/module/rpcrdma/parameters/signal_fastreg
}

nfs_emit_state() {
	echo 1 >/sys/kernel/debug/rpcrdma/emit_state
}

# The events that we add, as rpcrdma:NAME.
nfs_our_events() {
	sed -nE 's/^([a-z_]+) field conn .*/rpcrdma:\1/p' /src/tools/testing/events/rpcrdma.list
}

# record_start [EVENT...]: record rpcrdma and these, as set_event names them.
record_start() {
	echo mono >$TRACEFS/trace_clock
	echo 8192 >$TRACEFS/buffer_size_kb
	: >$TRACEFS/trace
	printf '%s\n' 'rpcrdma:*' "$@" >$TRACEFS/set_event
	echo 1 >$TRACEFS/tracing_on
}

# record_stop [FILE]: save the kernel's text of the events, by default as "trace".
record_stop() {
	echo 0 >$TRACEFS/tracing_on
	cat $TRACEFS/trace >/run/trace
	cp /run/trace "${1:-trace}"
	: >$TRACEFS/set_event
}

# recorded REGEX [COUNT]: succeed if that many events so far match.
recorded() {
	[ "$(grep -cE -- "$1" $TRACEFS/trace)" -ge "${2:-1}" ]
}

# Write SIZE random bytes in blocks of BLOCK, read them back, and compare.
# usage: nfs_round_trip SIZE BLOCK
nfs_round_trip() {
	head -c "$1" /dev/urandom >/run/sent
	dd if=/run/sent of=/run/nfs/data bs="$2" oflag=direct status=none
	dd if=/run/nfs/data of=/run/received bs="$2" iflag=direct status=none
	cmp /run/sent /run/received
}

# Have the RPC layer drop each RDMA connection, by giving it the address that it has.
nfs_force_reconnect() {
	local file address

	for file in /sys/kernel/sunrpc/xprt-switches/*/xprt-*-rdma/dstaddr; do
		address=$(<"$file")
		# If a sender holds the transport, the write sleeps, and no unlock wakes it.
		until timeout -s KILL 5 tee "$file" <<<"$address" >/dev/null; do
			[ -e "$file" ] || break
		done
	done
}
