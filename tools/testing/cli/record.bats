#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# What can be checked of record and top without a kernel. The rest is in vm/live*.

bats_require_minimum_version 1.5.0
set -o pipefail

setup() {
	TOP=$BATS_TEST_DIRNAME/../../..
	PATH=$TOP/build/bin:$PATH
	cd "$BATS_TEST_TMPDIR" || return
}

# refused MESSAGE ARGUMENT...
refused() {
	run -2 rdmatrace "${@:2}"
	[[ $output == *"$1"* ]]
}

# facts FILE: print the host's facts as NAME=VALUE.
facts() {
	rdmatrace report --json "$1" | /usr/bin/python3 -c '
import json, sys
host = json.load(sys.stdin)["hosts"][0]
for fact in host["facts"]:
    print(fact["name"], fact["value"], sep="=")
print("wall", host["wall_offset_ns"], sep="=")'
}

# markers LINE...: a made-up text trace of these facts.
markers() {
	printf 'rdmatrace-7 [000] ..... 5.000000: tracing_mark_write: rdmatrace: %s\n' "$@" >made-up.txt
}

@test "a bad value is refused by name" {
	refused "--trigger takes" record --trigger disconnect,slow
	refused "--trigger takes" record --trigger latency=0
	refused "--duration takes" record -d soon
	refused "--profile takes" record --profile most
	refused "--peer takes" record --peer 192.0.2.1:20049
	refused "--ring-size takes" record --trigger error --ring-size 99999999999T
	refused "--ring-size must be at least" record --trigger error --ring-size 64
	refused "--keep takes" record --trigger error --keep 0
	refused "--output needs a value" record --output
	refused "--sort takes" top --sort size
	refused "auto, bpf or tracefs" top --source perf
	refused "--interval must be at least" top -i 1ms
}

@test "options that do not go together are refused" {
	refused "--after needs --trigger" record --after 1s
	refused "6 or 7" record --file-version 5
	refused "need a command" record --verbs
	refused "go only with" record --fabric --profile full true
	refused "--record-for needs --record" top --record-for 5s
	refused "rdmatrace report trace.dat" top trace.dat
}

@test "a recording of format 1 is read, as a file and as text" {
	local file=$TOP/tools/testing/traces/recorded-format1

	facts "$file.dat" | diff "$file.facts" -
	trace-cmd report "$file.dat" >report.txt
	facts report.txt | diff "$file.facts" -
}

@test "a killed recorder's journal is partial wherever it ends, and shows no false fault" {
	local file=$TOP/tools/testing/traces/partial/killed.dat size before=0 now

	run -2 rdmatrace report "$file"
	[[ $output == PARTIAL*"203 requests completed, 0 failed, 0 pending"*"its recorder was killed"* ]]
	size=$(stat -c %s "$file")
	for ((end = size / 4; end < size; end += size / 40)); do
		{ head -c $end "$file"; head -c $((end % 2 * 4096)) /dev/zero; } >short.dat
		run -2 --separate-stderr rdmatrace report --json short.dat
		now=$(jq -e 'select(all(.findings[]; .severity == "info" or .kind == "events_lost")) |
			.requests.completed' <<<"$output")
		((now >= before))
		before=$now
	done
	((before > 100))
	sed 's/journal\x001/journal\x002/' "$file" >later.dat
	run -2 rdmatrace report later.dat
	[[ $output == *"a later release"* ]]
}

@test "counters show their rise, a reset, or nothing after one reading" {
	markers format=1 'counters=port a/1 up:5 flat:3 back:9' 'counters=mount /once READ:4' \
		format=1 'counters=port a/1 up:12 flat:3 back:2 broken odd:x'
	run -0 facts made-up.txt
	[[ $output == *$'port a/1=up +7, back was reset\n'* && $output != */once* ]]
}

@test "a counter's name may have spaces, and a gauge may fall" {
	markers format=1 'counters=port a/1 RNR sent:0 CRC errors:1 active_mrs:40' \
		'counters=port a/1 RNR sent:7 CRC errors:13 active_mrs:38'
	run -0 facts made-up.txt
	[[ $output == $'port a/1=RNR sent +7, CRC errors +12, active_mrs -2\n'* ]]
}

@test "counters that do not fit in a fact are counted" {
	markers format=1 "counters=port a/1 "{1..400}:{0,1}
	run -0 facts made-up.txt
	[[ $output =~ \ ([0-9]+)\ \+1,\ ([0-9]+)\ more ]]
	((BASH_REMATCH[1] + BASH_REMATCH[2] == 400))
}

@test "unknown names are skipped, and a later format is not guessed at" {
	markers format=1 invented=1 kernel=9.9 wall_offset_ns=99999999999999999999 module= connection=a
	run -0 facts made-up.txt
	[[ $output == $'kernel=9.9\nwall=None' ]]

	markers format=2 kernel=9.9
	run -0 facts made-up.txt
	[[ $output == *"a later release"* && $output != *9.9* ]]
}

@test "the example alerts fire for a sick host and not for a well one" {
	promtool check rules "$TOP/tools/monitoring/rdmatrace.rules.yml"
	promtool test rules "$TOP/tools/testing/monitoring/rules_test.yml"
}

@test "the units install disabled, and systemd accepts them" {
	env -u MAKEFLAGS make -sC "$TOP" install-live PREFIX="$PWD" BINDIR="$TOP/build/bin"
	[ -z "$(find . -type l)" ]
	command -v systemd-analyze >/dev/null || skip "no systemd-analyze"
	run -0 systemd-analyze --man=no verify lib/systemd/system/rdmatrace-{flight,metrics}.service
	[[ $output != *rdmatrace* ]]
}
