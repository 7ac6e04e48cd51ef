#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Open MPI over libfabric. How long a live job's ranks wait depends on the host's load, so
# only the stored recordings of traces/jobs are held to raising nothing else.

load ../input/common

run_job() {
	unshare -rnu true || skip "cannot make a private network namespace"
	"$TOP/tools/testing/probes/mpi-job" "$@"
	rdmatrace report --json trace >said
	is "$(jq -c '[.partial, [.ranks[].pid]]' said)" \
		"[false,[$(grep ^pid output | sort | cut -d= -f2 | paste -sd,)]]"
}

# found FILE KIND CAUSE[|CAUSE]: the summaries of those findings that are not info.
found() {
	jq -r --arg kind "$2" --arg cause "$3" '.findings[] |
		select(.kind == $kind and (.cause | IN($cause | splits("[|]"))) and .severity != "info") | .summary' "$1"
}

rank2() {
	echo "rank 2 (node1, pid $(sed -n 's/^pid2=//p' output))"
}

@test "a healthy job is recorded whole, and each message is matched by its addresses" {
	run_job healthy
	is "$(operations trace)" "fabric TRECV 48 0 0;fabric TSEND 48 0 0;"
	is "$(jq -c '[.findings[] | select(.severity == "error" or .kind == "blind_spot")]' said)" "[]"
	rdmatrace export --format html -o page.html trace
	is "$(grep -o 'title="[0-9] to [0-9]: 48.0 KiB' page.html | cut -c8-13 | paste -sd,)" \
		"0 to 1,1 to 2,2 to 3,3 to 0"
}

@test "a hung rank is named while the job runs, and after its launcher has killed it" {
	run_job hung
	[[ $(found running.json waiting_on_peer hung) == "$(rank2) neither posts nor polls"* ]]
	[[ $(found said waiting_on_peer hung) == "$(rank2) neither posts nor polls, and 3 ranks"* ]]
	is "$(found said connection_lost peer_closed)" ""
}

@test "a killed rank is a lost connection" {
	run_job killed
	# Its neighbour's send fails, unless that had completed first.
	[[ $(found said connection_lost 'peer_closed|completion_error') == *"$(rank2) was killed by signal 9"* ]]
}

@test "the stored jobs each have their one finding" {
	is "$(findings "$TRACES/jobs/healthy")" ""
	is "$(findings "$TRACES/jobs/late")" "waiting_on_peer/straggler;"
	says '"summary":"rank 2 (node1'
	is "$(findings "$TRACES/jobs/late-large")" "waiting_on_peer/straggler;"
	says '"summary":"rank 2 (node1'
	is "$(findings "$TRACES/jobs/late-two-hosts")" "waiting_on_peer/straggler;"
	says '"summary":"rank 2 (server'
	is "$(findings "$TRACES/jobs/hung")" "waiting_on_peer/hung;"
	says '"summary":"rank 2 (node1'
	is "$(findings "$TRACES/jobs/deadlock")" "waiting_on_peer/hung;"
	says "deadlock: rank 0 "
	is "$(findings "$TRACES/jobs/killed")" "connection_lost/peer_closed;"
	says "was killed by signal 9"
}

@test "the waits in a stored job are those that its ranks measured themselves" {
	rdmatrace report --json "$TRACES/jobs/late" >said
	for rank in 0 1 3; do
		own=$(sed -n "s/^waited$rank=//p" "$TRACES/jobs/late.txt")
		is "$(jq ".ranks[$rank].waited_ns / $own | . > 0.9 and . < 1.1" said)" true
	done
}

@test "a flight recorder saves a job that makes no progress, while it runs" {
	run_job hung 4096 --trigger latency=3s --after 1s --ring-size 1M
	is "$(ls trace)" save-1
	[[ $(found running.json waiting_on_peer hung) == "$(rank2) neither posts nor polls"* ]]
}
