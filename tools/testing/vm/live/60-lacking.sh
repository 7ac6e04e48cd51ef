# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# record and top say what a host cannot show, and work with the rest: a replay that is
# refused, and an rpcrdma that was built without tracepoints.

# The kernel finds a module's events by their section's name. The signature has to go too.
load_without_tracepoints() {
	nfs_unload
	xz -dcf "$(modinfo -n rpcrdma)" |
		LC_ALL=C sed 's/_ftrace_events/_ftrace_hidden/g; s/~Module signature/~Module was edited/' \
			>/run/untraced.ko
	load_module /run/untraced.ko
	nfsd_start
}

guest() {
	nfs_reload ours
	unshare -m sh -c 'mount --bind /dev/full /sys/kernel/debug/rpcrdma/emit_state &&
		exec rdmatrace record -d 10ms -o /run/refused.dat' 2>refused.err

	load_without_tracepoints
	refute test -e "$TRACEFS/events/rpcrdma"
	nfs_mount 3
	refute rdmatrace top --source bpf --count 1 2>insisted.err
	start top top --batch --openmetrics untraced.prom --interval 1s
	start untraced record -o /run/untraced.dat
	mixed_io /run/nfs/data untraced.fio
	stop untraced
	stop top
	mv /run/{refused,untraced}.dat .
	umount /run/nfs
	nfs_reload stock
}

verify() {
	local lost='rpcrdma has no tracepoints here, which hides RDMA errors'

	assert_eq "$(count 'cannot write .*rpcrdma/emit_state: No space' refused.err)" 1 warnings
	summarise refused.dat
	assert_grep emit_state <(query refused.json 'facts["lacks"]')

	summarise untraced.dat
	assert_eq "$(query untraced.json 'facts["drivers"]')" "NFS (without tracepoints)"
	assert_grep "$lost" <(query untraced.json 'facts["lacks"]')
	assert_grep "$lost" untraced.err
	assert_grep "$lost" top.out
	assert_grep '^Source: tracefs for nfs, as its driver has no tracepoints' top.out
	assert_grep 'cannot use BPF for nfs: its driver has no tracepoints' insisted.err
	assert_eq "$(query untraced.json 'ops["READ"]["completed"], ops["WRITE"]["completed"]')" \
		"$(query untraced.fio '(job := d["jobs"][0])["read"]["total_ios"], job["write"]["total_ios"]')" \
		"reads and writes"
	assert_ge "$(query untraced.json 'ops["READ"]["latency_ns"]["min"]')" 1000 "a latency"
	assert_eq "$(metric untraced.prom 'rdmatrace_requests_total{protocol="nfs",op="READ"}')" \
		"$(query untraced.fio 'd["jobs"][0]["read"]["total_ios"]')" "top's reads"
}
