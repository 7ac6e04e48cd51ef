# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# However a run ends, the host is as it was, and another user's tracing goes on.

SIGNALLING=/sys/module/rpcrdma/parameters/signal_fastreg

host_state() (
	cd "$TRACEFS" || exit
	ls instances
	grep -H '' {.,instances/other}/{set_event,trace_clock,tracing_on,buffer_size_kb,trace_options} \
		current_tracer saved_cmdlines_size $SIGNALLING /proc/sys/kernel/kptr_restrict
	grep -c "another user" trace instances/other/trace
	ls -A /run/out
	find /run -maxdepth 1 -name '*rdmatrace*'
)

# assert_restored WHEN
assert_restored() {
	host_state >"after-$1"
	diff before "after-$1"
}

other_user_starts() {
	local place

	mkdir "$TRACEFS/instances/other"
	for place in "$TRACEFS" "$TRACEFS/instances/other"; do
		echo counter >"$place/trace_clock"
		echo sunrpc:xprt_create >"$place/set_event"
		echo 1 >"$place/tracing_on"
		echo "another user" >"$place/trace_marker"
	done
	echo 0 >"$TRACEFS/options/overwrite"
}

guest() {
	local signal instance

	nfs_reload ours
	nfs_mount 3
	mkdir /run/out
	other_user_starts
	host_state >before

	for signal in INT TERM; do
		start $signal record --signal-fastreg -o /run/out/$signal.dat
		read_blocks 10
		stop $signal $signal
		mv /run/out/$signal.dat .
		assert_restored $signal
	done

	# Signalling stays on until the last that wants it has gone.
	start first record --signal-fastreg -o /run/first.dat
	start second record --signal-fastreg --trigger error -o /run/out
	stop first HUP
	assert_eq "$(<$SIGNALLING)" Y "signalling, with one recorder left"
	stop second TERM
	assert_restored pair

	start killed record --signal-fastreg -o /run/out/killed.dat
	instance=$TRACEFS/instances/rdmatrace-${PID[killed]}
	refute stop killed KILL
	assert_eq "$(<"$instance/tracing_on")" 0 "a killed recorder's tracing_on"
	rdmatrace record -o /run/out/next.dat -d 10ms 2>next.err
	rm /run/out/{killed,next}.dat
	assert_restored KILL

	rmdir "$TRACEFS/instances/other"
	: >"$TRACEFS/set_event"

	# Alone, it does without the kernel's process names. One who comes later must get them.
	start alone record -o /run/alone.dat
	assert_grep '^norecord-cmd' "$TRACEFS/instances/rdmatrace-${PID[alone]}/trace_options"
	echo sunrpc:rpc_task_begin >"$TRACEFS/set_event"
	stop alone
	read_blocks 1
	cat "$TRACEFS/trace" >latecomer
	: >"$TRACEFS/set_event"
	umount /run/nfs
}

verify() {
	local signal

	for signal in INT TERM; do
		summarise $signal.dat
		assert_eq "$(query $signal.json 'ops["READ"]["completed"]')" 10 "READs before SIG$signal"
		# The other user's clock, which counts no time, must not have become the file's.
		assert_ge "$(query $signal.json 'ops["READ"]["latency_ns"]["min"]')" 1000 "a latency"
		trace-cmd report $signal.dat >$signal.events
		assert_grep 'xprtrdma_fastreg_done: .*SUCCESS' $signal.events
	done
	assert_grep '^ *dd-[0-9]+ .*rpc_task_begin' latecomer
	assert_eq "$(count 'removed .* a killed run' next.err)" 2 "leftovers reported"
}
