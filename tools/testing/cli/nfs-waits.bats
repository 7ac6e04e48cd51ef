#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# What the NFS client's users waited for, and what the server answered.
# shellcheck disable=SC2016,SC2154

load ../streams/common

# requests_of STORY FILTER
requests_of() {
	"$ROOT/tools/testing/streams/nfs-client" "$1" | rdmatrace requests --json - | holds "$2" --slurp
}

@test "tries that were turned away are each counted, and the last spans the wait" {
	# The waits are those that the applications measured, in tenths of a second.
	for trace in lease:delay:66 jukebox:jukebox:101; do
		IFS=: read -r name reason tenths <<<"$trace"
		as_text "faults/$name.dat" >all.txt
		rdmatrace requests --json "$TRACES/faults/$name.dat" | holds '
			length == $rpcs and (map(select(.backoff_ns > 0)) | length == 1) and
			(max_by(.latency_ns) | .process == "editor" and .deferral == $reason and
			 .deferrals == $refused and (.latency_ns / 1e8 | round) == $tenths and
			 .backoff_ns == .stages.retry and (.stages | add) == .latency_ns)' \
			--slurp --arg reason "$reason" --argjson tenths "$tenths" \
			--argjson rpcs "$(grep -c rpc_stats_latency all.txt)" \
			--argjson refused "$(grep -cE 'rpc_task_end.*status=-(528|10008) ' all.txt)"
	done
}

@test "made up: a wait belongs to its own thread and operation" {
	requests_of delayed 'length == 8 and
		(map(select(.backoff_ns > 0) | [.op, .process, .deferrals, (.backoff_ns / 1e8 | round)]) ==
		 [["OPEN", "editor", 3, 7]])'
	requests_of delayed-write 'map(.backoff_ns / 1e8 | round) | sort == [0, 0, 2]'
	requests_of delayed-once 'length == 3 and all(.backoff_ns == 0)'
}

@test "made up: a wait may begin before the trace, outlast it, or be given up" {
	requests_of delayed-since-before 'max_by(.backoff_ns) | .deferral == "grace" and (.backoff_ns / 1e9 | round) == 30'
	requests_of still-delayed 'length == 8 and
		(map(select(.backoff_ns > 0) | [.outcome, .deferrals, (.backoff_ns / 1e8 | round)]) == [["pending", 3, 6]])'
	requests_of given-up 'length == 7 and
		(map(select(.backoff_ns > 0) | [.status, .deferrals, (.backoff_ns / 1e8 | round)]) == [["NFS4ERR_DELAY", 2, 3]])'
}

@test "a wait for a session slot is told from one for a credit" {
	# The mount's own statistics have 184 s of queue time for READ.
	rdmatrace requests --json "$TRACES/faults/slots.dat" | holds '
		(map(select(.op == "READ").slot_wait_ns) | add / 1e9 | round) == 184 and
		all(.slot_wait_ns + .credit_wait_ns + .mr_wait_ns <= .stages.client_queue)' --slurp
	requests_of slots 'map([.outcome, (.slot_wait_ns / 1e7 | round)]) == [["ok", 0], ["ok", 5], ["pending", 5]]'
}

@test "made up: statuses are named, and refusals told from routine answers" {
	requests_of statuses '
		map(.status) == ["ENOENT", "ENOSPC", "ESTALE", "EBADHANDLE", "ERESTARTSYS", "NFS4ERR_DENIED",
				 "NFS4ERR_BAD_STATEID", "NFS4ERR_XATTR2BIG", "EIO"] and
		map(select(.flags | index("refused")).status) ==
			["ENOSPC", "ESTALE", "EBADHANDLE", "NFS4ERR_BAD_STATEID", "NFS4ERR_XATTR2BIG"] and
		map(select(.outcome == "failed").status) == ["EIO"]'
}

@test "a soft mount's timeout is the cause of its disconnects and of its errors" {
	rdmatrace report --json "$TRACES/faults/soft.dat" | holds '
		any(.findings[]; .cause == "rpc_timeout") and (tostring | contains("asked to disconnect") | not)'
	rdmatrace requests --json "$TRACES/faults/soft.dat" |
		holds 'map(select(.flags | index("timed_out")).status) == [range(5) | "EIO"]' --slurp
}
