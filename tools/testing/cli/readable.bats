#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# What a report says first, how long and how wide it is, and its times and hints.
# shellcheck disable=SC2016,SC2154

load ../output/common

widest() {
	grep -v 'rdmatrace show\|^ */' | LC_ALL=C.UTF-8 wc -L
}

@test "a report keeps to 60 lines, and to the terminal's width" {
	for trace in "$TRACES"/{healthy-v3,link-down,reconnect-storm,rnbd-ops,faults/{mtu,grace,soft}}.dat; do
		for columns in 80 120; do
			echo "$trace $columns"
			COLUMNS=$columns rdmatrace report --by process "$trace" >short
			(($(wc -l <short) <= 60 && $(widest <short) <= columns))
		done
		COLUMNS=60 rdmatrace report --all --by connection --interval 5s "$trace" >long
		(($(widest <long) <= 60))
	done
	id=$(slowest_id "$TRACES/healthy-v3.dat")
	(($(COLUMNS=80 rdmatrace show "$id" "$TRACES/healthy-v3.dat" | widest) <= 80))
	(($(COLUMNS=80 rdmatrace requests --op read "$TRACES/healthy-v3.dat" | widest) <= 80))
	(($(COLUMNS=80 rdmatrace diff --by pid "$TRACES"/{healthy-v3,slow-disk}.dat | widest) <= 80))
}

@test "a name too long for its column is broken, and none of it is lost" {
	name=$(printf 'abcdefghi%d' {1..9})
	zcat "$TRACES/healthy-v3.txt.gz" | sed "s/nfsv3 WRITE/nfsv3 $name/" >long.txt
	COLUMNS=80 rdmatrace report long.txt | sed -n '/^Operations/,/^$/p' >table
	(($(widest <table) <= 80))
	[[ $(cut -d' ' -f1 table | tr -d '\n') == *"$name"* ]]
}

@test "--all has every operation and fact" {
	rdmatrace report --all "$TRACES/healthy-v3.dat" | sed -n '/^Operations/,/^$/p' >table
	[ "$(awk 'NR > 2 { sum += $2 } END { print sum }' table)" = 225 ]
	[[ $(rdmatrace report --all "$TRACES/faults/enospc.dat") == *"connections at start: "* ]]
	[[ $(rdmatrace report "$TRACES/faults/enospc.dat") != *"connections at start"* ]]
}

@test "the command for the worst request can be pasted, even when it is broken" {
	cp "$TRACES/slow-disk.dat" "a slow disk's trace, with a long name.dat"
	COLUMNS=60 run -1 rdmatrace diagnose a*.dat
	command=$(grep -m1 -A1 ^Worst <<<"$output")
	[[ $command == *\\$'\n'* && $(bash -c "${command#Worst}") == Request* ]]
}

@test "replies are counted by status" {
	rdmatrace report --json "$TRACES/faults/enospc.dat" |
		holds '.statuses == [{status: "ENOSPC", op: "WRITE", count: 300, meaning: "refused"}]'
	[[ $(rdmatrace report "$TRACES/faults/enospc.dat") =~ ENOSPC\ +WRITE\ +300\ +60% ]]
	rdmatrace report --json "$TRACES/faults/jukebox.dat" | holds '.statuses[0].meaning == "try_again"'
	rdmatrace report --json "$TRACES/healthy-v3.dat" | holds '.statuses | all(.meaning == "routine")'
	failing_trace
	rdmatrace report --json failing.txt | holds '.statuses[0] | .status == "EIO" and .meaning == "failed"'
}

@test "times are the time of day where it is known, with the date once that changes" {
	recorded_trace
	id=$(slowest_id recorded.txt)
	[[ $(TZ=UTC rdmatrace requests --slowest 1 recorded.txt) == *" 22:13:49.780108 "* ]]
	[[ $(TZ=UTC rdmatrace report recorded.txt) == *"$id"*" 22:13:49.780108 "* ]]
	[[ $(TZ=XXX-1:46:10 rdmatrace report --interval 1s recorded.txt) == \
		*" 23:59:59.000 "*"2023-11-15 00:00:00.000 "* ]]
	TZ=UTC run -1 rdmatrace diagnose "$TRACES/faults/own-port-down.dat"
	[[ $output =~ When\ +[a-z\ ]*[0-9]{2}:[0-9]{2}:[0-9]{2}\.[0-9]{3} ]]
}

@test "hints name record's options for its own files, and trace-cmd's for others" {
	run -0 rdmatrace report --all "$TRACES/faults/enospc.dat"
	[[ $output == *"rdmatrace record --profile full on the client"* && $output != *" -e "* ]]
	[[ $(rdmatrace report --all "$TRACES/healthy-v3.dat") == *"-e nfs -e nfs4 on the client"* ]]
}

@test "the verdict is never OK or IDLE over a blind spot, whatever the filter" {
	zcat "$TRACES/healthy-v3.txt.gz" >blind.txt
	echo ' kworker/0:1-9 [000] ..... 40.000000: xprtrdma_future_err: status=REM_ACCESS_ERR (10/0x0)' >>blind.txt
	for filter in "" "--until 31" "--op read"; do
		# shellcheck disable=SC2086
		run -1 rdmatrace diagnose $filter blind.txt
		[[ $output == UNSURE* ]]
	done
	run -0 --separate-stderr rdmatrace requests blind.txt
	[[ $stderr == *"was not understood"* ]]
}

@test "a harmless event that is unknown is only mentioned" {
	zcat "$TRACES/healthy-v3.txt.gz" >future.txt
	echo ' kworker/0:1-9 [000] ..... 40.000000: xprtrdma_future: depth=3' >>future.txt
	run -0 rdmatrace diagnose future.txt
	[[ $output == OK*"Unread   xprtrdma_future"* ]]
	rdmatrace report --json future.txt | holds '.unread_events == ["xprtrdma_future"]'
}
