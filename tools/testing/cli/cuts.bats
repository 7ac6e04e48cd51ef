#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# A recording begins and ends wherever its user or its buffer cut it, and that must blame nobody.
# shellcheck disable=SC2154

load ../streams/common

# lines_of PATTERN: their numbers in whole.txt.
lines_of() {
	grep -nE "$1" whole.txt | cut -d: -f1
}

# from_each FILTER LINE...: the filter is true of the report on the rest from each line on.
from_each() {
	[ $# -gt 1 ]
	for line in "${@:2}"; do
		echo "from line $line"
		tail -n "+$line" whole.txt | rdmatrace report --json - | holds "$1"
	done
}

@test "an NVMe controller is up, though the trace began after its admin queue" {
	as_text nvme/healthy-a.dat >whole.txt 2>/dev/null
	mapfile -t lines < <(lines_of ' cm_event_handler: .*dst=[0-9.]+:4420 .*(RESOLVED|ESTABLISHED)')
	from_each "($FAULTS) == \"-\" and (.connections | map(.state)) == [\"closed\"]" "${lines[@]}"
}

@test "an RNBD unmap is no loss, though the trace began after the client had hung up" {
	as_text rnbd/ops-6.1-stock.dat >whole.txt
	mapfile -t lines < <(lines_of ' cm_sent_dreq: ' | tail -3)
	from_each "($FAULTS) == \"-\"" "${lines[@]}"
}

@test "a wait that began before the trace is not put down to the client" {
	for name in retry-exceeded nfsd-restart kernels/5.10-retry-exceeded; do
		echo "$name"
		as_text "$name.dat" >whole.txt
		last=$(lines_of ' xprtrdma_connect: .* rc=0' | tail -1)
		from_each 'all(.findings[]; .kind != "slow_client") and any(.findings[]; .kind == "slow_remote")' \
			"$((last - 1))" "$((last + 1))"
	done
}

@test "a connection that has only lost calls since it came back is still one connection" {
	as_text faults/soft.dat >whole.txt
	mapfile -t lines < <(lines_of ' xprtrdma_op_connect: ' | tail -n +3)
	[ "${#lines[@]}" -ge 5 ]
	for line in "${lines[@]}"; do
		echo "until line $line"
		head -n "$line" whole.txt | rdmatrace report --json - |
			holds '(.connections | length) == 1 and all(.findings[]; .party != "client")'
	done
}
