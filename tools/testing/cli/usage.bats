#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2154

load ../output/common

READERS=(report requests show diagnose diff export)

@test "--help and --version work everywhere, on standard output" {
	for command in "" "${READERS[@]}"; do
		run -0 --separate-stderr rdmatrace ${command:+"$command"} --help
		[[ $output == "Usage: rdmatrace $command"* && -z $stderr ]]
		run -0 rdmatrace ${command:+"$command"} --version
		[[ $output =~ ^rdmatrace\ [0-9.]+$ ]]
	done
	[ "$(rdmatrace help diff)" = "$(rdmatrace diff -h)" ]
}

@test "bad usage exits 2, names the mistake, and prints no result" {
	while IFS='|' read -r arguments message; do
		# shellcheck disable=SC2086
		run -2 --separate-stderr rdmatrace $arguments
		[[ -z $output && $stderr == *"$message"* ]]
	done <<-EOF
		|Usage:
		frob|unknown command 'frob'
		$TRACES/healthy-v3.dat|to read it: rdmatrace report
		report --frob|unknown option '--frob'
		report --slowest 3|unknown option '--slowest'
		report --json=1|--json takes no value
		report --by|--by needs a value
		report --by colour|not 'colour'
		report --interval 0|--interval takes
		report --since 5 --until 3|must be earlier
		report --since yesterday|--since takes
		report --pid -1|--pid takes
		report --threshold speed=3|slow_factor
		report|trace.dat: No such file
		requests --slowest 0|--slowest takes
		diagnose --fail-on fatal|info, warning or error
		show|which request?
		show trace.dat|neither a request's id nor an xid
		diff one.dat|two files
		diff - -|only one
		export|needs --format
		export --format pdf|not 'pdf'
	EOF
}

@test "FILE is trace.dat unless given, and - is standard input" {
	cp "$TRACES/healthy-v3.dat" trace.dat
	[ "$(completed)" = 225 ]
	[ "$(zcat "$TRACES/healthy-v3.txt.gz" | completed -)" = 225 ]
}

@test "diagnose's exit status follows the findings and --fail-on" {
	run -0 rdmatrace diagnose "$TRACES/healthy-v3.dat"
	run -1 rdmatrace diagnose "$TRACES/lost-events.dat"
	run -0 rdmatrace diagnose --fail-on error "$TRACES/lost-events.dat"
	run -1 rdmatrace diagnose --json --fail-on error "$TRACES/link-down.dat"
	run -0 rdmatrace report "$TRACES/link-down.dat"
}

@test "--threshold reaches the findings" {
	run -1 rdmatrace diagnose --threshold slow_server=1us "$TRACES/healthy-v3.dat"
	[[ $output == *slow_server* ]]
}

@test "a trace with no RDMA events says how to record some" {
	echo '  bash-7 [000] d.... 1.000001: sched_waking: comm=sh pid=8 prio=120' >other.txt
	run -0 rdmatrace report other.txt
	[[ $output == "NO DATA"*"trace-cmd record -e rpcrdma"* ]]
	run -3 rdmatrace diagnose other.txt
	for format in "${FORMATS[@]}"; do
		run -0 --separate-stderr rdmatrace export --format "$format" other.txt
		[[ -n $output && $stderr == *"holds no RDMA events"* ]]
	done
}

@test "damaged input is printed as partial, and exits 2, from every command" {
	cut_trace
	for command in report requests diagnose "diff cut.dat" "export --format html"; do
		# shellcheck disable=SC2086
		run -2 --separate-stderr rdmatrace $command cut.dat
		[[ $stderr == *"cut.dat: "*"partial"* ]]
		[[ $command == requests || $output == *PARTIAL* ]]
	done
	run -2 --separate-stderr rdmatrace report --json cut.dat
	holds '.partial and .requests.completed > 0 and .hosts[0].damage != null' <<<"$output"
}

@test "a full disk is an error, and a closed pipe is not" {
	for command in report requests "export --format csv"; do
		run -2 bash -c "rdmatrace $command '$TRACES/healthy-v3.dat' >/dev/full"
		[[ $output == *"No space left"* ]]
	done
	run -0 bash -c "set -o pipefail
		rdmatrace export --format perfetto '$TRACES/healthy-v3.dat' | head -c1"
	[ "$output" = "{" ]
}

@test "colour is for a terminal, and never with NO_COLOR" {
	export TERM=xterm
	on_terminal rdmatrace report "$TRACES/link-down.dat" | grep $'^\e\\[1;31mOUTAGE'
	rdmatrace report "$TRACES/link-down.dat" >piped
	NO_COLOR=1 on_terminal rdmatrace report "$TRACES/link-down.dat" >no-color
	TERM=dumb on_terminal rdmatrace report "$TRACES/link-down.dat" >plain
	on_terminal rdmatrace report --json "$TRACES/link-down.dat" >json
	lacks '\e' piped no-color plain json
	[ "$(cat piped no-color plain | grep -c ^OUTAGE)" = 3 ]
}

@test "progress goes to a terminal while the input takes long" {
	mkfifo input
	on_terminal rdmatrace requests --slowest 1 input >screen &
	# Keep it reading until it has shown progress.
	for _ in {1..3000}; do
		filler
		! grep -q reading: screen || break
	done >input
	wait $!
	grep -q reading: screen
}

@test "completion offers commands, options and their values" {
	# shellcheck source=../../rdmatrace/completion.bash
	. "$ROOT/tools/rdmatrace/completion.bash"
	offers() {
		COMP_WORDS=(rdmatrace "$@") COMP_CWORD=$#
		_rdmatrace rdmatrace
		echo "${COMPREPLY[*]}"
	}
	[ "$(offers di)" = "diagnose diff" ]
	[ "$(offers export --o)" = "--output --op" ]
	[ "$(offers report --by p)" = "peer process pid" ]
	[ "$(offers report "")" = "" ]
}
