#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016,SC2154

load ../output/common

@test "the verdict is the first word" {
	while read -r trace word; do
		[[ $(rdmatrace report "$TRACES/$trace") == "$word "* ]]
	done <<-EOF
		healthy-v3.dat OK
		rnbd-ops.dat OK
		slow-disk.dat SLOW
		nfsd-restart.dat OUTAGE
		lost-events.dat INCOMPLETE
	EOF
}

@test "the report says what limits it" {
	rdmatrace report "$TRACES/lost-events.dat" | grep 'at least 748 lost in 3 gaps'
	rdmatrace report "$TRACES/awkward/clock-counter.dat" | grep '^Clock .*order but no time'
	rdmatrace report "$TRACES/awkward/clock-x86-tsc.dat" | grep '^Clock .*counts ticks'
	rdmatrace report "$TRACES"/two-hosts-{client,server}.dat | grep '^Clock .*give or take'
	run -0 rdmatrace report "$TRACES/awkward/client-only.dat"
	[[ $output == *"client only"*"More events"*"on the server"* ]]
	zcat "$TRACES/healthy-v3.txt.gz" | sed '100s/^/Dear all,\nplease help.\n/' >mail.txt
	rdmatrace report mail.txt | grep '^Skipped  2 lines of mail.txt'
	zcat "$TRACES/awkward/forms-kernel.txt.gz" | head -n -7 >excerpt.txt
	rdmatrace report excerpt.txt | grep '^Excerpt .* 7 fewer events'
}

@test "requests that hung all through a recording are a stall, though they log nothing" {
	for fact in format=1 recorder=1 in_flight={"3 on rnbd7","3 on rnbd7"}; do
		echo "  rdmatrace-9 [000] ..... 29.000000: tracing_mark_write: rdmatrace: $fact"
	done >hung.txt
	run -0 rdmatrace report hung.txt
	[[ $output == STALL*"3 on rnbd7"* ]]
	run -1 rdmatrace diagnose hung.txt
	run -0 rdmatrace report --redact hung.txt
	[[ $output == *"in flight at end: 3 on device1"* && $output != *rnbd7* ]]
	sed -i '$s/3 on rnbd7/none/' hung.txt
	[[ $(rdmatrace report hung.txt) == "NO DATA"* ]]
}

@test "the statistics equal those worked out from the requests" {
	rdmatrace requests --json "$TRACES/slow-disk.dat" >all
	rdmatrace report --json "$TRACES/slow-disk.dat" | holds '
		def rank($list; $p): $list[(($list | length) * $p / 100 | ceil) - 1];
		def agrees(values): ([values | numbers] | sort) as $list |
			.count == ($list | length) and .sum == ($list | add) and
			.min == $list[0] and .max == $list[-1] and
			(.p50 - rank($list; 50) | fabs) <= .p50 / 100 and
			(.p99 - rank($list; 99) | fabs) <= .p99 / 100;
		[.operations[] | .op as $op | ($all | map(select(.op == $op))) as $mine |
			(.latency_ns | agrees($mine[].latency_ns)),
			(.stages | to_entries[] | .key as $stage | .value | agrees($mine[].stages[$stage]))
		] | length > 20 and all' --slurpfile all all
}

@test "the histogram holds every request" {
	rdmatrace report "$TRACES/healthy-v3.dat" | sed -n '/^Latency/,/^$/p' >histogram
	[ "$(awk 'NR > 2 { sum += $3 } END { print sum }' histogram)" = 225 ]
}

@test "--by splits the requests and loses none" {
	for key in op peer connection device process; do
		rdmatrace report --json --by $key "$TRACES/awkward/nconnect.dat" |
			holds '.by == $key and ([.groups[].completed] | add) == 88' --arg key $key
		rdmatrace report --by $key "$TRACES/awkward/nconnect.dat" | grep "^By $key"
	done
	rdmatrace report --json --by connection "$TRACES/awkward/nconnect.dat" |
		holds '[.groups[].completed] == [22, 22, 22, 22]'
	rdmatrace report --json --by process "$TRACES/awkward/forms-v7-zstd.dat" |
		holds '.groups[0].key == "my backup-2 job"'
	rdmatrace report --json --by device "$TRACES/rnbd-ops.dat" | holds '.groups | length == 2'
}

@test "--interval shows when the disk was slow" {
	rdmatrace report --json --interval 1s "$TRACES/slow-disk.dat" | holds '
		([.intervals[].completed] | add) == .requests.completed and
		([.intervals[] | select(.latency_ns.p50 > 80e6).start_ns / 1e9] |
		 length > 1 and min >= 22 and max <= 28)'
}

@test "--since and --until split a trace in two" {
	early=$(completed --until 25 "$TRACES/slow-disk.dat")
	late=$(completed --since 25s "$TRACES/slow-disk.dat")
	((early > 0 && late > 0 && early + late == $(completed "$TRACES/slow-disk.dat")))
	offset=$(rdmatrace report --json "$TRACES/slow-disk.dat" | jq '25e9 - .start_ns')
	[ "$(completed --since "+${offset}ns" "$TRACES/slow-disk.dat")" = "$late" ]
}

@test "--op, --peer, --connection and --pid choose requests" {
	[ "$(completed --op read "$TRACES/healthy-v3.dat")" = 79 ]
	[ "$(completed --op READ,WRITE "$TRACES/healthy-v3.dat")" = 163 ]
	[ "$(completed --op REA "$TRACES/healthy-v3.dat")" = 0 ]
	[ "$(completed --peer 192.0.2.1 "$TRACES/healthy-v3.dat")" = 225 ]
	[ "$(completed --peer 192.0.2.1:20049 "$TRACES/healthy-v3.dat")" = 225 ]
	[ "$(completed --peer 192.0.2.1:1 "$TRACES/healthy-v3.dat")" = 0 ]
	[ "$(completed --peer 192.0.2.10 "$TRACES/healthy-v3.dat")" = 0 ]
	id=$(rdmatrace report --json "$TRACES/awkward/nconnect.dat" | jq .connections[2].id)
	[ "$(completed --connection "$id" "$TRACES/awkward/nconnect.dat")" = 22 ]
	rdmatrace requests --json --pid 264 "$TRACES/awkward/forms-v7-zstd.dat" |
		holds 'length > 0 and all(.process == "my backup-2 job")' --slurp
	run -0 --separate-stderr rdmatrace requests --pid 99999 "$TRACES/healthy-v3.dat"
	[[ -z $output && $stderr == *"none of the 225 requests"* ]]
}

@test "a filter hides findings but does not change them" {
	findings() {
		rdmatrace diagnose --json "$@" "$TRACES/slow-disk.dat" | jq -c .findings
	}
	[ "$(findings --since 26 --until 27)" = "$(findings)" ]
	run -0 rdmatrace diagnose --until 21.5 "$TRACES/slow-disk.dat"
	[[ $output == "OK no fault found in this part"*"it hides "?" finding"* ]]
}

@test "requests has unique ids, and --slowest, --pending and --failed choose among them" {
	rdmatrace requests --json "$TRACES/link-down.dat" >all
	holds 'length == (map(.id) | unique | length)' --slurp <all
	rdmatrace requests --json --slowest 5 "$TRACES/link-down.dat" |
		holds 'map(.latency_ns) == ([$all[].latency_ns | numbers] | sort | reverse)[:5]' \
			--slurp --slurpfile all all
	rdmatrace requests --json --pending "$TRACES/link-down.dat" |
		holds 'length > 0 and . == ($all | map(select(.outcome == "pending")))' \
			--slurp --slurpfile all all
	failing_trace
	rdmatrace requests --json --failed failing.txt |
		holds 'length == 1 and .[0].status == "EIO"' --slurp
	[ "$(rdmatrace requests "$TRACES/link-down.dat" | wc -l)" = $(($(wc -l <all) + 1)) ]
}

@test "show finds a request by id or xid, also in a pipe, with its events" {
	id=$(slowest_id "$TRACES/healthy-v3.dat")
	rdmatrace show "$id" "$TRACES/healthy-v3.dat" >shown
	grep -q "^Request  $id" shown
	grep -q '^server_execute .*|$' shown
	grep -q "xprtrdma_reply .*xid=0x${id%-*}" shown
	for name in "${id%-*}" "0x${id%-*}" "${id^^}"; do
		rdmatrace show "$name" "$TRACES/healthy-v3.dat" | cmp - shown
	done
	rdmatrace show "$id" - < <(cat "$TRACES/healthy-v3.dat") | cmp - shown
	rdmatrace show --json "$id" "$TRACES/healthy-v3.dat" | holds '
		([.spans[].duration_ns] | add) == .latency_ns and
		([.events[].time_ns] | length > 10 and . == sort)'
}

@test "show has the events of both hosts, and of a request that never ended" {
	files=("$TRACES"/two-hosts-{client,server}.dat)
	rdmatrace show --json "$(slowest_id "${files[@]}")" "${files[@]}" |
		holds '[.events[].host] | unique == [0, 1]'
	rdmatrace show --json "$(slowest_id --pending "$TRACES/link-down.dat")" \
		"$TRACES/link-down.dat" | holds '.latency_ns == null and (.events | length > 0)'
}

@test "show lists the candidates of an ambiguous xid, and refuses an unknown one" {
	mapfile -t ids < <(rdmatrace requests --json --op read "$TRACES/healthy-v3.txt.gz" |
		jq -r .id | sed -n '1p;$p')
	zcat "$TRACES/healthy-v3.txt.gz" | sed "s/${ids[1]%-*}/${ids[0]%-*}/g" >twice.txt
	run -2 --separate-stderr rdmatrace show "${ids[0]%-*}" twice.txt
	[[ -z $output && $stderr == *"2 requests match"*"${ids[0]}"* ]]
	run -0 rdmatrace show "${ids[0]}" twice.txt
	run -2 rdmatrace show 0x1 twice.txt
	[[ $output == *"no request 0x1"* ]]
}

@test "diff leads with the stage that explains the change" {
	run -0 rdmatrace diff "$TRACES"/{healthy-v3,slow-disk}.dat
	[[ ${lines[0]} == "SLOWER in server_"*WRITE* ]]
	rdmatrace diff --json "$TRACES"/{slow-network,healthy-v3}.dat | holds '
		.change == "faster" and (.leading_stage | test("^to_|rdma_read")) and
		(.operations[] | select(.op == "WRITE") | [.before.count, .after.count]) == [60, 84]'
}

@test "diff calls two forms of one run the same, and does not judge a handful" {
	run -0 rdmatrace diff "$TRACES"/healthy-v3.{dat,txt.gz}
	[[ ${lines[0]} == SAME*"within noise" && $output != *slower* && $output != *faster* ]]
	# The same workload, run twice.
	rdmatrace diff --json "$TRACES"/{healthy-v3,lost-events}.dat | holds '.change == "within_noise"'
	rdmatrace diff --json --op read "$TRACES"/{healthy-v3,retry-exceeded}.dat |
		holds '.change == "too_few"'
}

@test "diff does not blame a stage that only one recording could see" {
	rdmatrace diff --json --op write "$TRACES"/{awkward/client-only,slow-disk}.dat | holds '
		.change == "slower" and .leading_stage == null and
		.operations[0].stages.remote.change == "only_before"'
}
