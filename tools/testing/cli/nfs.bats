#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# NFS events become the requests that really ran.
# shellcheck disable=SC2016,SC2154

load ../streams/common

@test "every recording gives its true counts and findings" {
	while read -r file events rpcs reads writes resent findings; do
		echo "$file"
		rdmatrace report --json "$TRACES/$file" | holds '
			def is($truth): $truth == "?" or tostring == $truth;
			def done($op): .operations[] | select(.op == $op).completed;
			(.events | is($events)) and (.requests.completed | is($rpcs)) and
			(done("READ") | is($reads)) and (done("WRITE") | is($writes)) and
			([.operations[].retransmits] | add | is($resent)) and
			([.operations[].errors] | add == 0) and ('"$FAULTS"' | is($findings))' \
			--arg events "$events" --arg rpcs "$rpcs" --arg reads "$reads" \
			--arg writes "$writes" --arg resent "$resent" --arg findings "$findings"
	done < <(grep -v '^#' "$TRACES/answers")
}

@test "latencies add up to the kernel's own, and stages to each latency" {
	for trace in healthy-v3 slow-disk nfsd-restart awkward/{mid-io,nconnect,clock-x86-tsc,clock-counter}; do
		kernel=$(as_text "$trace.dat" | grep -oP 'rpc_stats_latency.* nfsv\d (READ|WRITE) .*execute=\K\d+' |
			 awk '{ sum += $1 } END { printf "%.0f", sum * 1000 }')
		rdmatrace requests --json "$TRACES/$trace.dat" | holds '
			map(select(.latency_ns)) | all((.stages | add) == .latency_ns and (.stages | min >= 0)?) and
			(map(select(.op == "READ" or .op == "WRITE").latency_ns) | add / $kernel - 1 | fabs < 0.005)' \
			--slurp --argjson kernel "$kernel"
	done
}

@test "a thread wait is told from the network and the disk" {
	# These two were joined from the events by other means; times are in ms.
	rdmatrace requests --json "$TRACES/slow-disk.dat" | holds '
		def stages($xid): .[] | select(.id | startswith($xid)).stages | map_values(. / 1e6 | round);
		(stages("0dd91c4a") | .server_queue == 500 and .rdma_read == 16 and .server_execute == 257) and
		(stages("0fd91c4a") | .server_queue == 507 and .rdma_read == 5 and .server_execute == 247)' --slurp
}

@test "a resent request books the outage as retry" {
	rdmatrace requests --json --slowest 1 "$TRACES/retry-exceeded.dat" |
		holds '.attempts == 2 and .stages.retry > 0.9 * .latency_ns'
}

@test "each side alone, and rpcrdma alone, give the same count" {
	for trace in healthy-v3:225 nfsd-restart:162 awkward/nconnect:88 awkward/tcp-and-rdma:54; do
		as_text "${trace%:*}.dat" >all.txt
		for events in 'xprtrdma_|svcrdma_' 'xprt|rpc_' 'xprtrdma_' svc svcrdma_; do
			echo "$trace $events"
			grep -E ": +($events)" all.txt | rdmatrace report --json - |
				holds ".requests.completed == ${trace#*:} and .requests.pending == 0"
		done
	done
}

@test "what one side cannot split is not split" {
	rdmatrace report --json "$TRACES/awkward/client-only.dat" |
		holds '[.operations[].stages | keys[]] | unique == ["client_finish", "client_queue", "remote"]'
	rdmatrace report --json "$TRACES/awkward/server-only.dat" |
		holds '[.operations[].stages | keys[]] | unique == ["rdma_read", "server_execute", "server_queue"]'
}

@test "a cut recording has pending requests, and a wrapped one none" {
	rdmatrace report --json "$TRACES/awkward/mid-io.dat" | holds '.requests.pending == 6'
	rdmatrace report --json "$TRACES/awkward/wrapped.dat" | holds '.requests.pending == 0'
	rdmatrace report --json "$TRACES/lost-events.dat" |
		holds '.requests.pending == 0 and .requests.completed <= 225 and .requests.completed > 210'
}

@test "connections are told apart, and last through a reconnect" {
	rdmatrace report --json "$TRACES/awkward/nconnect.dat" |
		holds '.connections | map(.completed) == [22, 22, 22, 22]'
	rdmatrace report --json "$TRACES/awkward/server-only.dat" |
		holds '.connections | map(.completed) | sort == [30, 64]'
	rdmatrace report --json "$TRACES/retry-exceeded.dat" | holds '.connections | length == 1 and
		(.[0] | .reconnects == 1 and .client.device == "rxe1" and .server.device == "rxe0")'
}

@test "callbacks are requests of their own, and their replies are not" {
	rdmatrace report --json "$TRACES/awkward/backchannel.dat" |
		holds '.requests.pending == 0 and (.operations[] | select(.op == "CB_RECALL").completed == 3)'
	as_text awkward/backchannel.dat | grep -E ': +svc' | rdmatrace report --json - |
		holds '.requests.completed == 44 and .requests.pending == 0'
}

@test "a request names its process and its error" {
	rdmatrace requests --json --op WRITE "$TRACES/awkward/forms-report.txt.gz" |
		holds 'any(.process == "my backup-2 job")' --slurp
	rdmatrace requests --json "$TRACES/awkward/nfs-errors.dat" | holds '
		(map(select(.status == "ENOENT")) | length == 14) and
		(map(select(.status == "ENOSPC")) | length == 4) and all(.outcome == "ok")' --slurp
}

@test "two hosts are joined in either order" {
	rdmatrace report --json "$TRACES"/two-hosts-{client,server}.dat >forward.json
	rdmatrace report --json "$TRACES"/two-hosts-{server,client}.dat >backward.json
	cat forward.json backward.json | holds '
		all(.requests | .completed == 108 and .both_sides == 108) and all(.connections | length == 1) and
		(.[0].hosts[1] | .clock_offset_ns > 19e9 and .clock_offset_ns < 21e9 and .clock_error_ns < 1e6) and
		(map(.hosts[1].clock_offset_ns) | add | fabs < 1e6) and
		(.[0].operations | all(.stages | has("network") and (has("to_server") | not)))' --slurp
}

@test "made up: clocks that drift by a thousand latencies" {
	made_up drifting-clocks
	rdmatrace report --json drifting-clocks.txt drifting-clocks-server.txt | holds '
		.requests.completed == 650 and .requests.both_sides == 600 and .findings == [] and
		(.hosts[1] | (.clock_drift_ppm - 100 | fabs < 0.1) and
			     .clock_offset_ns > 20e9 and .clock_offset_ns < 20.06e9) and
		(.operations[0].stages.network | .min >= 17e3 and .max <= 27e3)'
}

@test "made up: equal CQ ids on two devices, and equal xids from two clients" {
	made_up colliding-ids
	rdmatrace report --json colliding-ids.txt | holds '
		.requests.completed == 160 and .requests.both_sides == 160 and
		(.connections | map(.completed) == [40, 40, 40, 40]) and
		(.connections | map(.client.address) | sort == ["192.0.2.10", "192.0.2.11", "192.0.2.12", "192.0.2.13"]) and
		(.operations | map({(.op): (.stages.server_execute.p50 / 1e3)}) | add |
		 .ACCESS < 40 and .LOOKUP > 89 and .FSSTAT < 66 and .FSINFO > 179)'
}

@test "made up: random schedules, whole, with lost events, and cut at both ends" {
	for check in whole lossy cut; do
		"$ROOT/tools/testing/streams/schedules" "$check" 15
	done
}

@test "real recordings with random losses count no request twice" {
	for trace in healthy-v3:12 nfsd-restart:12 awkward/nconnect:12 slow-disk:24; do
		as_text "${trace%:*}.dat" >all.txt
		"$ROOT/tools/testing/streams/schedules" recorded "${trace#*:}" all.txt
	done
}

@test "made up: past the limit of requests in flight, the results are partial" {
	awk 'BEGIN { for (i = 1; i <= 262145; i++)
		printf "dd-9 [000] 1.%06d: xprtrdma_post_send: task:%08x@00000003 cq.id=1 cid=1\n", i, i }' >many.txt
	head -n 262144 many.txt >most.txt
	rdmatrace report --json most.txt | holds '.partial == false and .requests.pending == 262144'
	run -2 rdmatrace report many.txt
	[[ $output == *PARTIAL*"more than 262144 RPCs in flight"* ]]
}
