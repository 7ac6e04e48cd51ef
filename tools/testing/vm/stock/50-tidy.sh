# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Probes go with their run, follow a module that is reloaded, and are left out without
# BTF. Another user's stay.

ours() {
	grep -c '^p:rdmatrace_' "$TRACING/kprobe_events" || true
}

can_unload() {
	[ "$(</sys/module/rpcrdma/refcnt)" = 0 ]
}

guest() {
	local victim

	echo 'p:other/open do_sys_open' >>"$TRACING/kprobe_events"
	rdmatrace record -o /run/killed.dat 2>/run/killed.err &
	victim=$!
	wait_for 120 grep -q recording /run/killed.err
	kill -KILL $victim
	refute wait $victim
	assert_ge "$(ours)" 4 "a killed run's probes"
	recorder_start --no-probes
	assert_eq "$(ours)" 0 "probes, with none asked for"
	record_stop none.dat

	recorder_start
	nfsd_stop
	wait_for 120 can_unload
	rmmod rpcrdma
	modprobe rpcrdma
	nfsd_start
	sleep 3
	nfs_mount 3
	read_blocks /run/nfs/file 1
	umount /run/nfs
	record_stop reloaded.dat
	assert_eq "$(<"$TRACING/kprobe_events")" 'p:other/open do_sys_open' "probes at the end"
	echo '-:other/open' >>"$TRACING/kprobe_events"

	unshare -m sh -c 'mount --bind /dev/null /sys/kernel/btf/rpcrdma &&
		exec rdmatrace record -d 10ms -o /run/bare.dat' 2>bare.err
	cp /run/bare.dat .
}

verify() {
	local lack='rpcrdma has no BTF that can be read, so no probe shows'

	fired none.dat
	refute_grep 'probes=|probe_' none.txt
	fired reloaded.dat xprt_close
	refute_grep 'lacks=' reloaded.txt
	fired bare.dat
	assert_grep "$lack" bare.err
	assert_grep "lacks=$lack" bare.txt
	assert_grep 'probes=.*probe_port_event' bare.txt
	refute_grep 'probes=.*probe_xprt' bare.txt
}
