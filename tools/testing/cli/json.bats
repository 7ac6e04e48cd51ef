#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Scripts rely on the JSON keys, CSV columns and metrics. The lists of them only grow.

load ../output/common

# Prints "NAME.PATH TYPE" for each value. Where a key is data, it becomes "*".
shape() {
	jq -r --arg name "$1" 'paths as $path | [$name, ($path | . as $all | to_entries[] |
		if .value | type == "number" then "[]"
		elif .key > 0 and ($all[.key - 1] | IN("stages", "memory_regions", "chunks")) then ".*"
		else "." + .value end), " ", (getpath($path) | type)] | add'
}

# A finding gives status 1, and the file that is cut gives 2.
judged() {
	rdmatrace "$@" || [[ $1$? == diagnose1 || ${*: -1} == cut.dat ]]
}

all_shapes() {
	local trace

	cut_trace
	for trace in "$TRACES"/{nfsd-restart,link-down,rnbd-ops,awkward/clock-x86-tsc}.dat \
		cut.dat; do
		judged report --json --by op --interval 10s "$trace" | shape report
		judged diagnose --json "$trace" | shape diagnose
		judged requests --json --slowest 2 "$trace" | shape requests
	done
	"$ROOT/tools/testing/input/job.py" job --steps 1 >/dev/null
	rdmatrace report --json job | shape report
	recorded_trace
	rdmatrace report --json recorded.txt | shape report
	rdmatrace requests --json --until +20ms "$TRACES/awkward/mid-io.dat" | shape requests
	failing_trace
	rdmatrace requests --json --failed failing.txt | shape requests
	trace=$TRACES/healthy-v3.dat
	rdmatrace show --json --op write "$(slowest_id --op write "$trace")" "$trace" | shape show
	rdmatrace diff --json --by op "$trace" "$TRACES/slow-disk.dat" | shape diff
	rdmatrace export --format csv "$trace" | sed -n 1p | tr , '\n' | awk '{ print "csv." NR, $0 }'
	rdmatrace export --format openmetrics "$trace" | sed -n 's/^# TYPE /metric./p'
}

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	all_shapes 2>/dev/null | LC_ALL=C sort -u >shapes
	[ -z "${SAVE_SHAPES:-}" ] || cp shapes "$SAVE_SHAPES"
}

# Prints the lines of the list that the output lacks, and those of the output that the
# list lacks. Any key may be null, and some are in all of the recordings.
differences() {
	awk 'FNR == NR { if (!/^#/) listed[$1] = $2; next }
	     { seen[$1] }
	     !($1 in listed) { print "new, add it to the list:", $0 }
	     $1 in listed && $2 != "null" && $2 != listed[$1] { print "was", listed[$1] ":", $0 }
	     END { for (key in listed) if (!(key in seen)) print "gone:", key }' \
		"$CHECKERS/released-keys" "$1"
}

@test "no key, column or metric has gone or changed its type" {
	run -0 differences "$BATS_FILE_TMPDIR/shapes"
	[ -z "$output" ]
}

@test "the check sees a key that went, and one that changed" {
	sed '/^report.events /d; s/^report.partial .*/report.partial string/' \
		"$BATS_FILE_TMPDIR/shapes" >changed
	run -0 differences changed
	[[ $output == *"was boolean: report.partial string"*"gone: report.events"* ]]
}

@test "the manual names every key and metric" {
	missing=$(sed -nE '/^(#|csv)/d; s/^metric.rdmatrace_/./; s/.*\.([a-z_0-9]+) .*/\1/p' \
		"$CHECKERS/released-keys" | sort -u | while read -r key; do
		grep -qF "\`\`$key\`\`" "$ROOT"/Documentation/{json,export}.rst || echo "$key"
	done)
	echo "$missing"
	[ -z "$missing" ]
}
