# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The metrics agent in containers. "pod" shares the host's processes and network, as the
# DaemonSet does, and the others share nothing. None has the host's NFS mount.

JOB=/run/cgroup/slurmstepd.scope/job_4711/step_0

# contained NAME SOURCE UNSHARE_OPTION...
contained() {
	# shellcheck disable=SC2016
	unshare --mount "${@:3}" sh -c '
		umount -l /run/nfs /sys
		mount -t sysfs none /sys
		mount -t tracefs none /sys/kernel/tracing
		exec rdmatrace top --source "$1" --interval 200ms --openmetrics "/run/$0.prom"' \
		"$1" "$2" 2>"$1.err" &
	PID[$1]=$!
	wait_for 120 test -s "/run/$1.prom"
}

has_counted() {
	[ "$(metric "/run/$1.prom" 'rdmatrace_requests_total{protocol="nfs",op="READ"}')" = 40 ]
}

guest() {
	local name

	serve
	nfs_mount 3
	mkdir -p /run/cgroup
	mount -t cgroup2 none /run/cgroup
	mkdir -p $JOB
	trap clean_up EXIT
	contained pod auto
	contained sealed tracefs --pid --net --fork --mount-proc
	contained sealed-bpf bpf --pid --net --fork --mount-proc

	(echo $BASHPID >$JOB/cgroup.procs && read_blocks 40 && wait_for 120 has_counted pod)
	stop pod TERM
	for name in sealed sealed-bpf; do
		wait_for 120 has_counted $name
		kill "$(pgrep -P "${PID[$name]}")"
		wait "${PID[$name]}"
	done
	cp /run/{pod,sealed,sealed-bpf}.prom .
	find "$TRACEFS/instances" -maxdepth 1 -name 'rdmatrace*' >left
	umount /run/nfs /run/cgroup
}

verify() {
	local name labels='protocol="nfs",role="client"' bytes=$((40 * 4096))

	for name in pod sealed sealed-bpf; do
		promtool check metrics <$name.prom
		assert_eq "$(metric $name.prom "rdmatrace_peer_transferred_bytes_total{$labels,peer=\"192.0.2.1\"}")" \
			$bytes "$name: bytes from the server"
	done
	assert_eq "$(metric pod.prom "rdmatrace_mount_transferred_bytes_total{$labels,mount=\"/run/nfs\"}")" \
		$bytes "bytes of the mount"
	# BPF reads a process's cgroup in the kernel, and tracefs needs /proc for that.
	for name in pod sealed-bpf; do
		assert_eq "$(metric $name.prom "rdmatrace_job_transferred_bytes_total{$labels,job_id=\"slurm:4711\"}")" \
			$bytes "$name: bytes of the job"
	done
	assert_grep 'PID namespace' sealed.err
	refute_grep job_id sealed.prom
	assert_eq "$(<left)" '' "instances left"
}
