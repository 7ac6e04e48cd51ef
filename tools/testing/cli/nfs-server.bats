#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# An NFS server's trace alone, from each kernel that people run, as text and as trace.dat.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load ../streams/common

# story NAME [KERNEL...]: sets "files" to that story from each kernel, in both forms.
story() {
	local kernel kernels=("${@:2}")

	[ $# -gt 1 ] || kernels=(5.4 5.10 5.15 rhel8)
	files=()
	for kernel in "${kernels[@]}"; do
		mkdir -p "$kernel"
		(cd "$kernel" && "$ROOT/tools/testing/streams/make-server-stream" "$kernel" "$1")
		files+=("$kernel/$1".{txt,dat})
	done
}

# each COMMAND FILTER: the filter is true of the JSON of each file. Requests come as an array.
each() {
	local file

	for file in "${files[@]}"; do
		echo "$file"
		rdmatrace "$1" --json "$file" |
			holds "$([ "$1" = requests ] || echo '.[0] |') $2" --slurp
	done
}

LOST='[.findings[] | select(.kind == "connection_lost")] | length == 1 and (.[0] | .cause == "completion_error"'

@test "every kernel gives the same requests, stages and connections" {
	story healthy
	each report "($FAULTS)"' == "-" and (.connections | map([.completed, .state]) ==
		[[30, "closed"], [30, "closed"]])'
	each requests 'group_by(.op) | map([.[0].op, length, (map(.bytes) | unique), (map(.stages) | unique)]) == [
		["GETATTR", 20, [null], [{server_queue: 10000, server_execute: 40000}]],
		["READ", 20, [4096], [{server_queue: 10000, server_execute: 40000}]],
		["WRITE", 20, [4096], [{server_queue: 15000, rdma_read: 20000, server_execute: 40000}]]]'
}

@test "rpcrdma's events alone give the same latencies, though calls change threads" {
	story healthy
	sed -i '/ svc_/d' ./*/healthy.txt
	files=(*/healthy.txt)
	each requests 'map(.latency_ns) | sort == [range(40) | 50000] + [range(20) | 75000]'
	each report '.connections | map(select(.completed > 0).completed) == [30, 30]'
}

@test "sunrpc's events alone give the time in a thread, and say what is unknown" {
	story healthy 5.10 5.15
	sed -i '/ svcrdma_/d' ./*/healthy.txt
	files=(*/healthy.txt)
	each requests 'length == 60 and all(.stages == {server_execute: 41000})'
	each report '(.connections | length) == 2 and (.findings | map([.kind, .cause]) ==
		[["blind_spot", "missing_events"]])'

	# A client with a port is on a socket.
	sed -E 's/(addr=[0-9.]+)/\1:731/; s/protocol=rdma/protocol=tcp/' 5.15/healthy.txt >tcp.txt
	run -3 rdmatrace diagnose tcp.txt
}

@test "with the client's trace too, sunrpc's events show a slow disk" {
	local execute='map(select(.op == "WRITE").stages.server_execute) | add'

	as_text slow-disk.dat | grep -v ' svcrdma_' >both.txt
	rdmatrace requests --json both.txt | holds "($execute)"' / $whole | . > 0.97 and . < 1.03' --slurp \
		--argjson whole "$(rdmatrace requests --json "$TRACES/slow-disk.dat" | jq -s "$execute")"
	finding slow_server true both.txt
}

@test "a failed RDMA Read or Write is the cause, on the right connection" {
	story failed_read
	each report "($LOST"' and (.summary | test("REM_ACCESS_ERR on a server RDMA Read")))) and
		(.connections | sort_by(.client.address) | map([.state, .errors]) == [["up", 0], ["lost", 1]])'
	story failed_write
	each report "($LOST"' and (.summary | test("RETRY_EXC_ERR on a server RDMA Write")))) and
		(.connections | sort_by(.client.address) | map(.state) == ["up", "lost"])'
}

@test "a status in unknown words is a blind spot, not a success" {
	story failed_write 5.15
	sed -E '/wc_(write|send)/s/status=/outcome=/' 5.15/failed_write.txt >reworded.txt
	finding blind_spot '.cause == "unknown_format"' reworded.txt
}

@test "the wait for a thread is measured, or else called unknown" {
	story thread_wait
	each requests 'map(select(.stages.server_queue == 1500000000)) | length == 5'
	grep -v wc_receive 5.15/thread_wait.txt >no-receives.txt
	finding blind_spot '.cause == "missing_events"' no-receives.txt
	rdmatrace requests --json no-receives.txt | holds 'all(.op == "WRITE" or .stages.server_queue == null)' --slurp
}

@test "messages that no thread takes are pending" {
	story no_threads 5.10 5.15 rhel8
	each requests 'map(select(.outcome == "pending")) | length == 3 and
		all(.peer == "192.0.2.10" and .stages.server_queue > 4.9e9)'
	run -1 rdmatrace diagnose "${files[0]}"
}

@test "two adapters with equal ids keep their own waits and failures" {
	story equal_ids 5.10 5.15 rhel8
	each requests 'map(select(.latency_ns > 1e6)) | length == 20 and
		all(.peer == "192.0.2.10" and .stages.server_queue == 1e9)'
	story failed_write_equal_ids 5.10 5.15 rhel8
	each report "($LOST"')) and (.connections | sort_by(.client.address) | map(.state) == ["up", "lost"])'
	story trunked 5.15
	each report '.connections | map(.completed) == [20, 20]'
}

@test "a stale file handle is the reply's status" {
	story stale_handles 5.10 5.15
	each requests 'map(select(.status) | [.status, .peer]) == [range(4) | ["ESTALE", "192.0.2.10"]]'
}

@test "a Send Queue with more free slots than it has is told from a full one" {
	story miscounted_queue
	each report '.findings | map(.cause) == ["queue_accounting"] and (.[0].summary | test("900.*256"))'
	story full_queue 5.15
	each report '.findings | map(.cause) == ["queue_full"]'
}

@test "callbacks that fail on an open connection are reported" {
	local trace=$TRACES/field/failed-callback.txt
	local failed='.requests.errors == 1 and [.findings[].kind] == ["callback_down"]'

	rdmatrace report --json "$trace" | holds "$failed"
	# Its link is known from an earlier callback alone, and from nfsd's event alone.
	grep -v nfsd_cb "$trace" | rdmatrace report --json - | holds "$failed"
	grep -vE 'task:7024|0x131cb21c' "$trace" | rdmatrace report --json - | holds "$failed"

	story callback_fault 5.15
	each report "$FAULTS"' == "callback_down"'
	story callback_down 5.15
	each report "$FAULTS"' == "-"'
}

@test "a callback that fails because its client has left is no fault" {
	sed '/30876.271288/i nfsd-2233 [009] 30876.200000: svc_xprt_detach: addr=192.0.2.109 flags=XPT_DEAD
	     /30878\./d' "$TRACES/field/failed-callback.txt" | faults - -
}

@test "a restart is over when the busy mount is back, and its server does not call it OK" {
	zcat "$TRACES/faults/idle-mount.txt.gz" >both.txt
	over='.recovered and .party == "server" and (.end_ns - .time_ns | . > 6.1e9 and . < 6.3e9)'
	finding connection_lost "$over"' and any(.evidence[]; test("^1 idle connection"))' both.txt
	grep -E ' ((probe_)?svc[a-z_]+: |cm_[a-z_]+: .* src=[0-9.]+:20049 )' both.txt >server.txt
	finding connection_lost "$over" server.txt
}
