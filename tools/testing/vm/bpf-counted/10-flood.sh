# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Healthy requests stay in the kernel. When every one is slow, those past the limit are counted
# all the same. A burst on four credits is put down to the credits.

# meter NAME [OPTION...]: start top with no output but /run/NAME.prom.
meter() {
	rdmatrace top --source bpf --openmetrics "/run/$1.prom" "${@:2}" &
	PID[$1]=$!
	wait_for 120 test -e "/run/$1.prom"
}

guest() {
	echo 4 >/proc/sys/sunrpc/svc_rdma/max_requests
	nfs_mount 3 wsize=4096
	meter flooded --threshold slow_server=1us
	read_blocks 3000
	stop flooded

	meter healthy
	read_blocks 3000
	stop healthy

	meter starved
	dd if=/dev/zero of=/run/nfs/data bs=4k count=100 oflag=direct conv=notrunc status=none
	dd if=/dev/zero of=/run/nfs/data bs=4M count=1 oflag=direct conv=notrunc status=none
	stop starved
	cp /run/*.prom .
	umount /run/nfs
}

verify() {
	local name

	for name in flooded healthy; do
		assert_eq "$(metric $name.prom 'rdmatrace_requests_total{protocol="nfs",op="READ"}')" 3000 "$name: READs"
		assert_eq "$(metric $name.prom 'rdmatrace_transferred_bytes_total{protocol="nfs",op="READ"}')" \
			$((3000 * 4096)) "$name: bytes"
		assert_eq "$(metric $name.prom rdmatrace_events_lost_total)" 0 "$name: lost events"
	done
	assert_ge "$(metric flooded.prom rdmatrace_unlisted_requests_total)" 900 "unlisted requests"
	assert_le "$(metric healthy.prom rdmatrace_events_total)" 150 "records and cells"
	refute_grep '^rdmatrace_findings.*(warning|error)"\} [1-9]' healthy.prom
	assert_grep '^rdmatrace_findings\{kind="credit_starved",severity="warning"\} 1' starved.prom
}
