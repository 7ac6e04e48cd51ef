# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The metrics agent in containers. "pod" shares the host's processes and network, as the
# DaemonSet does, and "sealed" shares nothing. Neither has the host's NFS mount.

JOB=/run/cgroup/slurmstepd.scope/job_4711/step_0

# contained NAME UNSHARE_OPTION...
contained() {
	# shellcheck disable=SC2016
	unshare --mount "${@:2}" sh -c '
		umount -l /run/nfs /sys
		mount -t sysfs none /sys
		mount -t tracefs none /sys/kernel/tracing
		exec rdmatrace top --interval 200ms --openmetrics "/run/$0.prom"' "$1" 2>"$1.err" &
	PID[$1]=$!
	wait_for 120 test -s "/run/$1.prom"
}

has_counted() {
	[ "$(metric "/run/$1.prom" 'rdmatrace_requests_total{protocol="nfs",op="READ"}')" = 40 ]
}

guest() {
	serve
	nfs_mount 3
	mkdir -p /run/cgroup
	mount -t cgroup2 none /run/cgroup
	mkdir -p $JOB
	trap clean_up EXIT
	contained pod
	contained sealed --pid --net --fork --mount-proc

	(echo $BASHPID >$JOB/cgroup.procs && read_blocks 40 && wait_for 120 has_counted pod)
	wait_for 120 has_counted sealed
	stop pod TERM
	kill "$(pgrep -P "${PID[sealed]}")"
	wait "${PID[sealed]}"
	cp /run/{pod,sealed}.prom .
	find "$TRACEFS/instances" -maxdepth 1 -name 'rdmatrace*' >left
	umount /run/nfs /run/cgroup
}

verify() {
	local name labels='protocol="nfs",role="client"' bytes=$((40 * 4096))

	for name in pod sealed; do
		promtool check metrics <$name.prom
		assert_eq "$(metric $name.prom "rdmatrace_peer_transferred_bytes_total{$labels,peer=\"192.0.2.1\"}")" \
			$bytes "$name: bytes from the server"
	done
	assert_eq "$(metric pod.prom "rdmatrace_mount_transferred_bytes_total{$labels,mount=\"/run/nfs\"}")" \
		$bytes "bytes of the mount"
	assert_eq "$(metric pod.prom "rdmatrace_job_transferred_bytes_total{$labels,job_id=\"slurm:4711\"}")" \
		$bytes "bytes of the job"
	assert_grep 'PID namespace' sealed.err
	refute_grep job_id sealed.prom
	assert_eq "$(<left)" '' "instances left"
}
