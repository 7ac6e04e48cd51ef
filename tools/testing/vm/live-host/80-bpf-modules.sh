# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# One top outlives its driver. It lets go of an idle one, leaves rdmatrace's own to tracefs, and
# takes up a stock one in the midst of a workload, each of whose requests still counts once.
# A finding then starts a recording.

TIMEOUT=600
# shellcheck source=tools/testing/lib/bpf.sh
. "$SUITE_DIR/../../lib/bpf.sh"

says() {
	[[ $(grep '^Source: ' modules.out | tail -n 1) == "Source: $1"* ]]
}

reads_until_told() {
	while [ ! -e /run/enough ]; do read_blocks 10; done
}

guest() {
	local reader

	serve
	watch modules --record /run/found --record-for 1h
	assert says 'BPF for nfs'
	nfs_reload ours
	wait_for 120 says "tracefs for nfs, as rdmatrace's own modules"

	nfs_unload
	modprobe rpcrdma
	wait_for 120 says 'tracefs for nfs, as it is not in use'
	nfsd_start
	nfs_mount 3
	reads_until_told &
	reader=$!
	wait_for 120 says 'BPF for nfs'
	read_blocks 10
	touch /run/enough
	wait $reader
	cp /proc/self/mountstats mountstats
	snapshot modules after.prom

	nfsd_stop
	nfsd_start
	read_blocks 1
	await_lines 1 'armed' modules.err
	read_blocks 7
	stop modules
	mv /run/found/*.dat found.dat
	umount /run/nfs
}

verify() {
	assert_eq "$(metric after.prom 'rdmatrace_requests_total{protocol="nfs",op="READ"}')" \
		"$(mountstats_rose /dev/null mountstats READ 1)" READs
	assert_eq "$(metric after.prom 'rdmatrace_connections{protocol="nfs",state="up"}')" 1 connections
	assert_eq "$(metric after.prom 'rdmatrace_requests_pending{protocol="nfs",op="READ"}')" 0 pending
	summarise found.dat
	assert_ge "$(query found.json 'ops["READ"]["completed"]')" 7 "recorded READs"
}
