#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# What of "status" needs no RDMA device, and its facts in a recording. See also vm/status.

load ../input/common

@test "it gives a verdict on any host, and its JSON agrees" {
	run rdmatrace status
	text=$output
	run "-$status" rdmatrace status --json
	[[ $text == "$(jq -r .verdict <<<"$output") "* ]]
	compgen -G '/sys/class/infiniband/*' || [[ $text != OK* ]]
	for key in $(jq -r 'keys[]' <<<"$output"); do
		grep -qF "\`\`$key\`\`" "$BATS_TEST_DIRNAME/../../../Documentation/status.rst"
	done
}

@test "bad usage exits 2, and names the mistake" {
	run -2 rdmatrace status trace.dat
	[[ $output == *"rdmatrace diagnose trace.dat"* ]]
	run -2 rdmatrace status --pid 2147483647
	[[ $output == *"no process 2147483647"* ]]
}

# group SECONDS HEALTH: the recorder's facts, a minute after an RNBD path failed.
group() {
	sed "s/^/rdmatrace-9 [000] ..... $1.000000: tracing_mark_write: rdmatrace: /" <<-EOF
		format=1
		recorder=0.2.0
		earlier_log=$(($1 - 940))000000000 rtrs_client L610: <vol7>: RDMA failed: remote access error
		earlier_log=$(($1 - 940))000000000 rtrs_client L610: <vol8>: RDMA failed: local length error
		device=mlx5_0 mlx5_core 22.39.1002 MT4125
		link=mlx5_0/1 Ethernet 4096 ens1
		storage=rnbd client $2 session rdma - 192.0.2.12 vol7
	EOF
}

faults() {
	rdmatrace report --json "$@" |
		jq -r '.findings[] | select(.severity != "info") | "\(.kind)/\(.cause): \(.summary)"'
}

@test "what is down all through a recording is a loss, and the earlier log has its cause" {
	{ group 1000 down; group 1010 down; } >down.txt
	is "$(faults down.txt)" \
		"connection_lost/completion_error: a work request failed with REM_ACCESS_ERR (vol7, peer 192.0.2.12)"
	is "$(grep -v earlier_log down.txt | faults -)" \
		"connection_lost/unknown: it was down all through the recording (vol7, peer 192.0.2.12)"
	rdmatrace report --all --redact down.txt >said
	says 'MT4125, driver mlx5_core, firmware 22.39.1002'
	run -1 grep -E 'vol7|192\.0\.2|mlx5_0|ens1' said
}

@test "a fault from before a recording is no finding of it" {
	is "$({ group 1000 up; group 1010 up; } | faults -)" ""
	is "$({ group 1000 down; group 1010 up; } | faults -)" ""
}

# Made by vm/status/30-hung-disks, some seconds after the target had closed its port.
@test "a stored recording keeps its status and the log before it" {
	is "$(faults "$TRACES/logs/recorded-down.dat")" \
		"connection_lost/unknown: the host began its error recovery (nvme0, peer 192.0.2.1)"
	rdmatrace report --all "$TRACES/logs/recorded-down.dat" >said
	says 'nvme controller nvme0 with 192.0.2.1: transport rdma, state connecting'
	says 'link rxe1/1: Ethernet, MTU 4096, interface rdma1'
}
