#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# A recording begins and ends anywhere, has gaps, or has only some events. None of that is a fault.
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

# lose FIRST LAST: whole.txt, with a gap on every CPU in the place of those lines.
lose() {
	awk -v first="$1" -v last="$2" '
		NR == last { print "CPU:0 [EVENTS DROPPED]\nCPU:1 [EVENTS DROPPED]" }
		NR < first || NR > last' whole.txt
}

@test "an NVMe controller is up, though the trace began after its admin queue" {
	as_text nvme/healthy-a.dat >whole.txt 2>/dev/null
	mapfile -t lines < <(lines_of ' cm_event_(handler|done): .*(RESOLVED|ESTABLISHED)')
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

@test "a gap among an NVMe controller's connects fails none, and leaves none unanswered" {
	as_text nvme/healthy-a.dat >whole.txt 2>/dev/null
	mapfile -t lines < <(lines_of ' cm_event_handler: .*ESTABLISHED| nvme_setup_cmd: .* fctype=1 ')
	[ "${#lines[@]}" -ge 9 ]
	for line in "${lines[@]}"; do
		for span in "$line $((line + 1))" "$((line + 1)) $((line + 30))"; do
			echo "without lines $span"
			lose "${span% *}" "${span#* }" | faults events_lost -
		done
	done
}

@test "a queue whose Connect is in a gap is not the next controller's, which is a loop" {
	as_text nvme/mixed-a.dat >whole.txt 2>/dev/null
	line=$(lines_of ' cm_event_handler: .* dst=[0-9.]+:4420 .*ESTABLISHED' | head -1)
	lose "$line" "$((line + 29))" | faults events_lost -
}

@test "an NFS connection is up again, though its loss is in a gap" {
	as_text kernels/5.10-nfsd-restart.dat >whole.txt
	lose "$(($(lines_of ' xprtrdma_disconnect: ' | head -1) - 300))" \
		"$(($(lines_of ' xprtrdma_op_connect: ' | tail -1) - 1))" | rdmatrace report --json - |
		holds 'all(.findings[]; .recovered != false) and (.connections | map(.state)) == ["up"]'
}

@test "an NFS connect whose end is in a gap has not failed" {
	as_text nfsd-restart.dat >whole.txt
	line=$(lines_of ' xprtrdma_connect: .* rc=-111' | sed -n 3p)
	lose "$line" "$line" | faults connect_rejected,connection_lost:peer_closed,events_lost -
}

@test "a delay that lies in one CPU's gap is doubted" {
	as_text slow-network.dat >whole.txt
	doubted='any(.evidence[]; contains("events were lost at that time"))'
	finding slow_network "$doubted | not" whole.txt
	last=$(tail -1 whole.txt)
	printf '%s\n' 'CPU:7 [EVENTS DROPPED]' "${last/\[00?\]/[007]}" >>whole.txt
	finding slow_network "$doubted" whole.txt
}

@test "a loss that follows a gap may not be what failed first" {
	doubted='any(.evidence[]; contains("what failed first may be among them"))'
	as_text nfsd-restart.dat >whole.txt
	finding connection_lost "$doubted | not" whole.txt
	line=$(lines_of ' cm_event_handler: .*DISCONNECTED' | head -1)
	lose "$((line - 2))" "$((line - 1))" >gap.txt
	finding connection_lost "$doubted" gap.txt
	lose 10 20 >early.txt
	finding connection_lost "$doubted | not" early.txt
}

@test "a choice of events without the replies is no hang, and one with them leaves none pending" {
	as_text healthy-v3.dat >whole.txt
	grep ' xprtrdma_post_send: ' whole.txt | faults blind_spot -
	grep -E ' (xprt_reserve|xprtrdma_post_send|xprtrdma_wc_send): ' whole.txt | faults blind_spot -
	grep -E ' (xprtrdma_marshal|xprtrdma_post_send): ' whole.txt >unsure.txt
	finding unanswered '.summary | contains("check that the events of replies were recorded")' unsure.txt
	finding unanswered '.summary | contains("were recorded") | not' "$TRACES/link-down.dat"

	as_text faults/client-quota.dat | grep -E ' (rpc_task_begin|xprtrdma_reply): ' |
		rdmatrace report --json - | holds '.requests.pending == 0'
}

@test "a worker that disconnects after an unrecorded error is not the cause" {
	as_text retry-exceeded.dat | grep -v ' xprtrdma_wc_send: ' | faults connection_lost:unknown -
}
