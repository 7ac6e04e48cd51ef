#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Values are planted in a trace. They must be in the plain outputs, and in no redacted one.
# shellcheck disable=SC2016

load ../output/common

# hides REGEX FILE
hides() {
	every_output "$2"
	grep -qP "$1" out/*
	every_output "$2" --redact
	lacks "$1" out/*
}

@test "the key of a leaked memory region" {
	key=$(rdmatrace report "$TRACES/made-up/leaked-mr.txt.gz" | grep -oP 'handle 0x\K\w+' | sed -n 1p)
	zcat "$TRACES/made-up/leaked-mr.txt.gz" | sed "s/0x$key/0x5ec2e7ed/g" >leak.txt
	hides 5ec2e7ed leak.txt
	grep -q 'handle key[0-9]' out/diagnose.txt
}

@test "a process that is named like a word of the findings leaves them readable" {
	trace-cmd report -i "$TRACES/slow-disk.dat" | sed 's/ mount.nfs-/ server-/' >named.txt
	rdmatrace requests --json named.txt | holds 'any(.process == "server")' --slurp
	rdmatrace requests --json --redact named.txt | holds 'all(.process != "server")' --slurp
	run -1 rdmatrace diagnose --redact named.txt
	[[ $output == *"the server"* ]]
}

@test "a real name that looks like a stand-in is not confused with one" {
	zcat "$TRACES/healthy-v3.txt.gz" | sed 's/ bash-/ process1-/' >named.txt
	rows() {
		rdmatrace report --json --by process "$@" named.txt | jq -c '[.groups[].completed] | sort'
	}
	[ "$(rows --redact)" = "$(rows)" ]
}

@test "redaction changes no finding, count or id" {
	essence() {
		rdmatrace report --json "$@" |
			jq -c '.requests, (.findings[] | [.kind, .cause, .requests, .worst_request])'
	}
	for trace in "$TRACES"/{*.dat,rnbd/*.dat,ctf/full-queue,faults/{hog,one-export,lease}.dat}; do
		echo "$trace"
		[ "$(essence --redact "$trace")" = "$(essence "$trace")" ]
	done
}

@test "users, jobs, mounts, exports, hosts and processes" {
	planted_trace
	hides 'planted|198\.51' planted.txt
	for key in user job mount export host client peer process pid device; do
		echo "$key"
		rdmatrace report --all --by $key planted.txt | sed -n '/^By /,/^$/p' >plain
		grep -qE 'planted|198\.51' plain
		rdmatrace report --all --redact --by $key planted.txt >report.txt
		rdmatrace report --json --redact --by $key planted.txt >report.json
		rdmatrace diff --redact --by $key planted.txt planted.txt >diff.txt
		lacks 'planted|198\.51' report.txt report.json diff.txt
	done
}
