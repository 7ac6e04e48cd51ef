#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Files of one host that overlap count each event once.
# shellcheck disable=SC2154

load ../streams/common

# Text may round the trace's first and last time.
RESULT='del(.hosts, .start_ns, .end_ns, .duration_ns)'

# same_result FILE FILE...: the rest, read together, give what the first gives alone.
same_result() {
	rdmatrace report --json "$1" | jq "$RESULT" >alone.json
	rdmatrace report --json "${@:2}" | jq "$RESULT" >together.json
	diff alone.json together.json
}

@test "a file given twice is read once" {
	same_result "$TRACES"/nfsd-restart.dat{,,}
	same_result "$TRACES"/rnbd-ops.dat{,,}
	same_result "$TRACES"/ctf/killed-peer{,,}
}

@test "a trace.dat beside its own text keeps its exact times, in either order" {
	local dat=$TRACES/awkward/forms-v7-zstd.dat form

	for form in kernel report report-t; do
		same_result "$dat" "$dat" "$TRACES/awkward/forms-$form.txt.gz"
		same_result "$dat" "$TRACES/awkward/forms-$form.txt.gz" "$dat"
	done
}

@test "lost events are counted once too" {
	as_text lost-events.dat >lost.txt
	same_result "$TRACES"/lost-events.dat{,} lost.txt
}

@test "rotated pieces give the whole, however they are cut and ordered" {
	trace-cmd report -i "$TRACES/nfsd-restart.dat" | grep -E '[0-9]: ' >whole.txt
	for overlap in 20 300 3000; do
		sed -n "1,$((5000 + overlap))p" whole.txt >piece.3
		sed -n "5000,$((11000 + overlap))p" whole.txt >piece.2
		sed -n '11000,$p' whole.txt >piece.1
		rdmatrace report --json whole.txt | jq "$RESULT | del(.events)" >alone.json
		rdmatrace report --json piece.{1,3,2} | jq "$RESULT | del(.events)" | diff alone.json -
	done
}

@test "pieces that only adjoin give the whole, unless their threads differ" {
	trace-cmd report -i "$TRACES/retry-exceeded.dat" >whole.txt
	split -n l/4 whole.txt piece.
	same_result whole.txt piece.a{c,a,d,b}
	sed -E 's/-([0-9]+ +\[)/-9\1/' piece.ab >stranger.txt
	rdmatrace report --json piece.aa piece.ab | holds '.hosts[1].clock_error_ns != null'
	rdmatrace report --json piece.aa stranger.txt | holds '.hosts[1].clock_error_ns == null'
}

@test "Linux 5.10's trace.dat is known in its text, which prints other ids and pointers" {
	local dat=$TRACES/kernels/5.10-nfsd-restart.dat

	as_text kernels/5.10-nfsd-restart.dat | sed 's/=0xffff/=0x0000/g' >hashed.txt
	same_result "$dat" "$dat" hashed.txt
}

@test "two files of one flight recorder are one host" {
	rdmatrace report --json "$TRACES"/field/flight/*.dat | holds '
		.requests.completed == 844 and (.connections | length) == 2 and
		([.findings[] | select(.kind == "connection_lost")] | length) == 1'
}

@test "a client's overlapping files are still joined to its server's" {
	as_text two-hosts-client.dat | tail -n 3000 >late.txt
	rdmatrace report --json "$TRACES/two-hosts-server.dat" late.txt "$TRACES/two-hosts-client.dat" |
		holds '(.requests | .completed == 108 and .both_sides == 108) and
			.hosts[1].clock_offset_ns == .hosts[2].clock_offset_ns'
}

@test "two hosts that do the same at the same times stay two" {
	as_text two-hosts-client.dat >one.txt
	sed 's/xid=0x./xid=0x0/' one.txt >other.txt
	rdmatrace report --json one.txt other.txt | holds '.requests.completed == 216'
}
