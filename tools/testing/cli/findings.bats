#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# What the findings say. traces/answers has which ones each recording gets.
# shellcheck disable=SC2016,SC2154

load ../streams/common

@test "slow stretches start and end when their faults did" {
	finding slow_server '.time_ns > 22.6e9 and .time_ns < 23.2e9 and .end_ns > 27e9 and
		.end_ns < 28e9 and .recovered' "$TRACES/slow-disk.dat"
	finding server_threads_busy '.time_ns > 25e9 and .end_ns < 28e9 and .caused_by' "$TRACES/slow-disk.dat"
	finding slow_network '.time_ns > 48.6e9 and .time_ns < 49.2e9 and .end_ns > 52e9 and
		.end_ns < 53.2e9' "$TRACES/slow-network.dat"
	finding credit_starved '.requests > 140 and .requests <= 160 and
		any(.evidence[]; test("grants 4 credits"))' "$TRACES/awkward/credits.dat"
}

@test "the first error is told from the flushes" {
	finding connection_lost '(.time_ns / 1e6 | floor) == 26407 and .recovered and .requests == 1 and
		(.summary | test("^the peer stopped acknowledging: RETRY_EXC_ERR on a client Send")) and
		(.summary | test("task|chunk") | not) and
		any(.evidence[]; test("RETRY_EXC_ERR on a client Send.*task 00000017@00000003")) and
		any(.evidence[]; test("flushed"))' "$TRACES/retry-exceeded.dat"
	finding connection_lost '.recovered == false and (.summary | test("not in the trace"))' \
		"$TRACES/link-down.dat"
}

@test "repeats are one finding, and point to their cause" {
	rdmatrace report --json "$TRACES/nfsd-restart.dat" | holds '.findings |
		map(select(.severity != "info")) | length == 2 and .[0].resent == 5 and
		.[1].caused_by == .[0].id and (.[1].summary | test("^16 connects rejected: nothing listens"))'
}

@test "the findings hold on a clock a thousand times as fast" {
	while read -r file _ _ _ _ _ findings; do
		[[ $file == *.dat && $findings != "?" && $file != *clock-* ]] || continue
		echo "$file"
		as_text "$file" | scale 0.001 >fast.txt
		faults "$findings" fast.txt
	done < <(grep -v '^#' "$TRACES/answers")
}

@test "a trace that is slow throughout is judged by the absolute limits" {
	as_text awkward/clock-mono.dat | scale 1000 >slow.txt
	faults slow_network,slow_server slow.txt
	finding slow_server 'any(.evidence[]; test("no healthy normal.*50.0 ms"))' slow.txt
	faults slow_network --threshold slow_server=100s slow.txt
}

@test "the client alone does not guess between the network and the server" {
	for trace in slow-disk slow-network; do
		as_text $trace.dat | grep -E ': +(xprt|rpc_)' >client.txt
		faults slow_remote client.txt
	done
}

@test "the server alone, and rpcrdma alone, find what they can" {
	while read -r trace events findings; do
		as_text "$trace" | grep -E ": +($events)" >part.txt
		faults "$findings" part.txt
	done <<-EOF
		healthy-v3.dat svc -
		healthy-v3.dat xprtrdma_|svcrdma_ -
		slow-disk.dat svc server_threads_busy,slow_server
		slow-network.dat svc slow_network
		nfsd-restart.dat svc connection_lost:peer_closed
		nfsd-restart.dat xprtrdma_|svcrdma_ connect_rejected,connection_lost:peer_closed
		retry-exceeded.dat xprtrdma_ connection_lost:completion_error
	EOF
}

@test "a healthy recording raises nothing, wherever it is cut" {
	zcat "$TRACES/healthy-v3.txt.gz" | grep -v '^#' >all.txt
	for ((line = 700; line < 17000; line += 1237)); do
		echo "cut at $line"
		head -n $line all.txt | faults - -
		tail -n +$line all.txt | faults - -
	done
}

@test "an unmount whose events are lost is not a lost connection" {
	head -c 150000 "$TRACES/healthy-v3.dat" >cut.dat
	run -2 --separate-stderr rdmatrace report --json cut.dat
	holds "($FAULTS)"' == "events_lost" and any(.findings[]; .cause == "input_damaged")' <<<"$output"
}

@test "made up: a reply too large for its buffer" {
	made_up oversized-reply
	finding connection_lost '.cause == "completion_error" and .ran_twice == 1 and
		(.summary | test("LOC_LEN_ERR.*8220 bytes for a receive buffer of 4096")) and
		any(.evidence[]; test("no reply to READ xid"))' oversized-reply.txt
	finding reconnect_storm '.summary | test("5 times")' oversized-reply.txt
}

@test "made up: a chunk offset without its xid" {
	made_up mangled-offset
	finding connection_lost '.cause == "unknown" and any(.evidence[];
		test("EXCHANGE_ID.*Reply chunk.*1.02 ms before.*does not contain the xid"))' mangled-offset.txt
}

@test "made up: a process that keeps disconnecting" {
	made_up forced-disconnects
	faults connection_lost:local_request,reconnect_storm forced-disconnects.txt
	finding reconnect_storm '.requests == 20 and any(.evidence[]; test("one of 2 connections")) and
		any(.evidence[]; test("lost 20 times, once every.*layout-recall \\(pid 4242\\)"))' \
		forced-disconnects.txt
	rdmatrace report --json --threshold storm_count=21 forced-disconnects.txt |
		holds '.findings | length == 20 and all(.kind == "connection_lost")'
}

@test "made up: a server that drops calls with a Reply chunk" {
	made_up dropped-calls
	faults unanswered dropped-calls.txt
	finding unanswered '.requests == 2 and any(.evidence[]; test("2 READDIR \\(Reply chunk\\)")) and
		any(.evidence[]; test("40 with no chunks"))' dropped-calls.txt
}

@test "made up: the server's flush is a loss only if a call is left without its reply" {
	for scenario in flushed-reply flushed-before-call flushed-when-idle flushed-after-recording; do
		made_up $scenario
	done
	grep -E ': svc' flushed-reply.txt >server.txt
	for trace in flushed-reply.txt server.txt flushed-before-call.txt; do
		faults connection_lost:unknown $trace
		finding connection_lost ".recovered == false and any(.evidence[];
			test(\"server queue pair flushed $(grep -c _flush: $trace) work\"))" $trace
	done
	faults - flushed-when-idle.txt
	faults - flushed-after-recording.txt flushed-after-recording-server.txt
}

@test "made up: MRs that leak or run out, refused posts, failed I/O" {
	while read -r scenario kind filter; do
		made_up "$scenario"
		faults "$kind" "$scenario.txt"
		finding "$kind" "$filter" "$scenario.txt"
	done <<-'EOF'
		leaked-mr mr_leak .summary | test("^1 MR never released: MR 21 ")
		no-mrs mr_starved .requests == 20
		refused-post post_failed .cause == "queue_full"
		failed-writes io_errors .requests == 3
	EOF
}

@test "made up: one slow client is told from all" {
	made_up one-slow-client
	finding slow_network '.requests == 20 and (.connection | test("192.0.2.15")) and
		any(.evidence[]; test("only this one of 12"))' one-slow-client.txt
	made_up all-clients-slow
	finding slow_network '.requests == 240 and .connection == null and
		any(.evidence[]; test("all 12 connections"))' all-clients-slow.txt
}

@test "made up: one slow request, or a deep queue, is no fault" {
	made_up one-slow-request
	faults - one-slow-request.txt
	finding slow_server '.severity == "info" and .requests == 1' one-slow-request.txt
	made_up deep-queue
	faults - deep-queue.txt
}

@test "made up: a short incident in a long trace, as task ids wrap" {
	made_up needle
	rdmatrace report --json needle.txt | holds '.requests.completed == 20030 and
		(.findings | map([.kind, .requests]) == [["slow_server", 30]])'
}
