#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Names from a trace: hostile ones stay text, and --redact removes them all.
# shellcheck disable=SC2016

load ../output/common

all_is_text() {
	lacks '[\x00-\x09\x0b-\x1f\x7f]|\xc2[\x80-\x9f]' out/*
	for file in out/*; do
		iconv -f utf-8 -t utf-16 "$file" >/dev/null
	done
	jq empty out/*.json
	"$CHECKERS/check-perfetto" out/perfetto
	promtool check metrics <out/openmetrics
	"$CHECKERS/csv-to-json" <out/csv >rows
	holds '[.[][] | select(test("^[=+@]"))] == []' <rows
}

@test "a process named with a formula, markup, quotes, a control and a stray byte stays text" {
	zcat "$TRACES/awkward/forms-v6.dat.gz" |
		LC_ALL=C sed 's/my backup-2 job/=<img>",\x1b[2J\xff\xc2\x9b/g' >'<b>"x.dat'
	every_output '<b>"x.dat'
	all_is_text
	grep -qF '=<img>",\x1b[2J\xff\u009b' out/report.txt
	holds '.groups[0].key == "=<img>\",\u001b[2J\\xff\\u009b"' <out/report.json
	holds 'any(.process == "\u0027=<img>\",\\x1b[2J\\xff\\u009b")' <rows
	cp out/html page.html
	rendered page.html >dom
	grep -qF '=&lt;img&gt;",\x1b[2J' dom
	lacks '<img|<b>"x' dom
}

@test "a session and a device named with a newline stay on their line" {
	trace-cmd convert -i "$TRACES/rnbd-ops.dat" -o plain.dat --compression none >/dev/null
	LC_ALL=C sed 's/lab\x00/=\n"\x00/g; s/rxe0\x00/\n<i>\x00/g' plain.dat >hostile.dat
	every_output hostile.dat
	all_is_text
	grep -qF '=\n"' out/report.txt
	holds '.connections[0] | .label == "=\n\"" and .server.device == "\n<i>"' <out/report.json
	holds 'length == 143 and any(.label == "\u0027=\\n\"")' <rows
	lacks '<i>' out/html
}

@test "--redact leaves no address, name, pointer or key in any output" {
	secrets='192\.0\.2|rxe\d|backup|bash|\bfio\b|\blab\b|rnbd\d|testing/traces|\b(0x)?[0-9a-f]{16}\b'
	secrets+='|[0-9a-f]:0x[0-9a-f]{8}|key=0x'
	for trace in nfsd-restart.dat rnbd-ops.dat awkward/forms-v7-zstd.dat; do
		every_output "$TRACES/$trace"
		grep -qP "$secrets" out/*
		every_output "$TRACES/$trace" --redact
		lacks "$secrets" out/*
	done
}

@test "--redact is consistent, and changes no figure" {
	rdmatrace report --json --by peer "$TRACES/nfsd-restart.dat" >plain
	rdmatrace report --json --by peer --redact "$TRACES/nfsd-restart.dat" | holds '
		.connections[0].server.address as $server |
		[.. | numbers] == [$plain[0] | .. | numbers] and ($server | test("^host[0-9]+$")) and
		.groups[0].key == $server and (.findings[0].connection | contains($server + ":20049"))
	' --slurpfile plain plain
}

@test "the recorder's facts and wall clock are shown, and redacted" {
	recorded_trace
	TZ=UTC every_output recorded.txt
	grep -q '^Began    2023-11-14 22:13:49.000 UTC' out/report.txt
	grep -q 'hostname: filer7.example' out/report.txt
	grep -q /srv/payroll out/html
	every_output recorded.txt --redact
	lacks 'filer7|payroll' out/*
}
