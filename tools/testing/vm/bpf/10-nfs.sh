# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# top finds a WRITE that hung before it started. It then counts what mountstats and fio do, with
# two CPUs at work, and tells a refusal, a restart of the server and an unmount apart.

TIMEOUT=600
# So that a busy host does not make every request a slow one, which would not be summed.
LENIENT=(--threshold slow_server=20s --threshold slow_network=20s)

count_version() {
	nfs_mount "$1"
	read_blocks 1
	snapshot top "v$1.before"
	cp /proc/self/mountstats "v$1.stats-before"
	parallel_io /run/nfs/data "v$1.fio"
	cp /proc/self/mountstats "v$1.stats-after"
	snapshot top "v$1.after"
	umount /run/nfs
}

guest() {
	nfs_serve
	head -c 4M /dev/urandom >/run/export/data
	freezable_mount
	begin_stall
	wait_for 60 grep -q 'pending_q_len=1' /sys/kernel/sunrpc/xprt-switches/*/xprt-*-rdma/xprt_info
	watch top "${LENIENT[@]}"
	cp "$TRACEFS/instances/rdmatrace-${PID[top]}/set_event" events
	await_finding top unanswered
	snapshot top stuck.prom
	end_stall
	# Two mounts of one server share a connection.
	nfs_mount 3
	# Until top has the new mount's name, its requests count as "(other)".
	for _ in 1 2 3; do
		snapshot top two.prom
	done
	read_blocks 5
	read_blocks 9 /run/disk/data
	snapshot top two.prom
	umount /run/disk /run/nfs

	count_version 3
	count_version 4.2
	snapshot top unmounted.prom

	nfs_mount 3
	mount -o remount,size=4M /run/export
	for _ in {1..10}; do
		refute dd if=/dev/zero of=/run/nfs/more bs=4k count=1 oflag=direct status=none
	done 2>/dev/null
	mount -o remount,size=50% /run/export
	await_finding top error_replies
	nfsd_stop
	nfsd_start
	read_blocks 1
	await_finding top connection_lost
	stop top
	cp /run/top.prom last.prom
	umount /run/nfs
}

check_counts() {
	local v=v$1 op ms

	assert_metrics_match_fio "$v".{before,after} nfs "$v.fio"
	for op in READ WRITE; do
		assert_eq "$(metric_rose "$v".{before,after} "requests_total{protocol=\"nfs\",op=\"$op\"}")" \
			"$(mountstats_rose "$v".stats-{before,after} $op 1)" "$v: ${op}s"
		ms=$(metric_rose "$v".{before,after} "request_duration_seconds_sum{protocol=\"nfs\",op=\"$op\"}" |
			awk '{ printf "%d", $1 * 1000 }')
		ms=$((ms - $(mountstats_rose "$v".stats-{before,after} $op 8)))
		assert_le ${ms#-} 1 "$v: the difference in the milliseconds of ${op}s"
	done
}

verify() {
	assert_grep '^Source: BPF for nfs$' top.out
	refute_grep '^(sunrpc|rpcrdma|nfs)' events
	assert_eq "$(metric stuck.prom 'rdmatrace_requests_pending{protocol="nfs",op="WRITE"}')" 1 pending
	assert_grep '^[0-9a-f-]+ +WRITE +>.* pending +server_execute +dd' top.out

	assert_grep '^rdmatrace_mount_transferred_bytes_total.*"/run/nfs"\} 20480$' two.prom
	assert_grep '^rdmatrace_mount_transferred_bytes_total.*"/run/disk"\} 40960$' two.prom
	check_counts 3
	check_counts 4.2
	assert_eq "$(stages_of last.prom WRITE | sed 's/remote //')" \
		"client_finish client_queue rdma_read server_execute server_queue to_client to_server"
	assert_grep '^fio +root +- .* /run/nfs$' top.out
	assert_ge "$(metric last.prom 'rdmatrace_mr_registrations_total{protocol="nfs"}')" 100 MRs
	assert_eq "$(metric last.prom rdmatrace_events_lost_total)" 0 "lost events"
	promtool check metrics <last.prom

	assert_eq "$(metric unmounted.prom 'rdmatrace_connections{protocol="nfs",state="up"}')" 0 "up"
	refute_grep 'kind="connection_lost".* [1-9]' unmounted.prom
	assert_grep '^error_replies +warning .* 10 requests with ENOSPC' top.out
	assert_grep '^connection_lost .*(server|peer)' top.out
	assert_eq "$(metric last.prom 'rdmatrace_reconnects_total{protocol="nfs"}')" 1 reconnects
}
