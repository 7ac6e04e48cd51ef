# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For the tests of the user-space probes, on the host and in a guest. Needs $TOP.

export PROGRAMS=$TOP/build/tests/probes
export PROBES=$TOP/build/lib/librdmatrace-probes.so

# decode TRACE: write the file "events", a line an event: "PID NAME field=value ... ".
# babeltrace2 does the reading, so that no check rests on our own reader.
decode() {
	rm -f report.json
	babeltrace2 --no-delta "$1" >events.raw 2>events.err
	refute_grep . events.err
	sed -E 's/^.* rdmatrace_([a-z_:]+): .*vpid = ([0-9]+)[^}]*\}, \{ (.*) \}$/\2 \1 \3 /
		s/\( "([A-Z_0-9]+)" : container = [0-9]+ \)/\1/g; s/ = /=/g; s/[,"]//g' events.raw >events
}

# matching EVENT [FIELD=VALUE...]: print those events. EVENT and VALUE are regular
# expressions, and pid=N selects a process.
matching() {
	awk -v name="$1" -v conditions="${*:2}" '
		BEGIN { n = split(conditions, wanted, " ") }
		$2 ~ "(^|:)(" name ")$" {
			for (i = 1; i <= n; i++)
				if (" pid=" $0 !~ " " wanted[i] " ")
					next
			print
		}' events
}

# expect COUNT EVENT [FIELD=VALUE...]
expect() {
	assert_eq "$(matching "${@:2}" | wc -l)" "$1" "the number of '${*:2}'"
}

# values FIELD EVENT [FIELD=VALUE...]: print that field of each such event.
values() {
	matching "${@:2}" | sed -E "s/.* $1=([^ ]*) .*/\\1/"
}

total() {
	values "$@" | awk '{ sum += $1 } END { print sum + 0 }'
}

# printed NAME: the value in the line NAME=VALUE of the file "output".
printed() {
	sed -n "s/^$1=//p" output
}

# Compare the trace with what fabric_cases printed, in order. A refused call is no operation.
expect_fabric_output() {
	awk '{ for (i = 3; i <= NF; i++) { split($i, pair, "="); f[pair[1]] = pair[2] } }
		f["layer"] != 0 { next }
		NR == FNR { if ($2 == "fabric:op_failed") refused[f["op_id"]]; next }
		$2 == "fabric:op" && !(f["op_id"] in refused) {
			print "op", f["op"], f["form"], f["context"], f["length"], f["tag"], f["completes"]
		}
		$2 == "fabric:completion" { print "completion", f["context"] }
		$2 == "fabric:completion_error" { print "error", f["context"], f["error"] }
	' events events | sort -sk1,1 >traced
	assert_grep '^op ' traced
	sort -sk1,1 output | diff - traced
}

# After "fabric_cases dead-peer": its last run of EAGAIN is counted in full, in few events.
expect_endless_eagain() {
	local refusals

	refusals=$(sed -n 's/^refusals //p' output)
	expect 1 eagain layer=0 op=READ state=CLOSED "count=$refusals"
	assert_ge "$(values duration_ns eagain layer=0 state=ONGOING | tail -n1)" 1000000000
	# There were at least 100 retries.
	assert_le "$(matching op layer=0 | wc -l)" 50
	expect 5 completion layer=0
}

# reported JQ_FILTER: apply it to what "rdmatrace report --json" says of the folder "trace".
reported() {
	[ -e report.json ] || "$TOP/build/bin/rdmatrace" report --json trace >report.json
	jq -c "$1" report.json
}

# expect_completed PROTOCOL OP COUNT
expect_completed() {
	assert_eq "$(reported "[.operations[] | select(.protocol == \"$1\" and .op == \"$2\") |
		.completed] | add")" "$3" "the number of completed $1 $2"
}

# expect_failures [KIND:CAUSE...]: these are the refused posts and lost connections in the report.
expect_failures() {
	assert_eq "$(reported '[.findings[] | select(.kind == "post_failed" or .kind == "connection_lost") |
		.kind + ":" + .cause] | unique | join(" ")')" "\"$*\"" "the list of failures"
}
