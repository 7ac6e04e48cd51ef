#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# --by, and the filters that choose a time, a peer or a process.
# shellcheck disable=SC2016,SC2154

load ../output/common

KEYS=(op peer connection device process pid user job mount export file host client rank)

# Thirty clients of one server. The last is the least busy, and each of its requests is slow.
thirty_clients() {
	PYTHONPATH=$ROOT/tools/testing/streams python3 -B - "$1" <<-'EOF'
		import sys
		from nfs import Host, Mount
		host = Host()
		for number in range(30):
		    count, execute = (10, int(sys.argv[1])) if number == 29 else (40, 30)
		    Mount(host, host, number).series(number * 10000, count, execute=execute)
		host.write(sys.stdout)
	EOF
}

@test "every key splits the requests and loses none, in report and in diff" {
	for key in "${KEYS[@]}"; do
		rdmatrace report --json --by "$key" "$TRACES/healthy-v3.dat" |
			holds '.by == $key and ([.groups[].completed] | add) == 225' --arg key "$key"
		rdmatrace diff --json --by "$key" "$TRACES"/{healthy-v3,slow-disk}.dat |
			holds '[([.groups[].before.completed] | add), ([.groups[].after.completed] | add)] ==
			       [.before.completed, .after.completed]'
	done
}

@test "the row that lost the most is first, and right under the verdict" {
	thirty_clients 5000 >slow.txt
	rdmatrace report --json --by client slow.txt | holds '
		(.groups | length == 30) and .groups[0].key == "192.0.2.39" and
		.groups[0].lost_ns > 40e6 and .groups[0].lost_ns < 70e6 and .groups[1].lost_ns == 0'
	run -0 rdmatrace report --by pid slow.txt
	[[ ${lines[2]} == "By pid"* && ${lines[4]} == "1029 "*app* && ${lines[14]} == "(20 others)"* ]]
	run -0 rdmatrace report --all --by pid slow.txt
	[[ $(grep -cE '^10[0-9]{2} +app' <<<"$output") == 30 ]]
}

@test "diff ranks by the time lost since the first run" {
	thirty_clients 30 >before.txt
	thirty_clients 5000 >after.txt
	rdmatrace diff --json --by client before.txt after.txt | holds '
		(.groups[0] | .key == "192.0.2.39" and .change == "slower" and .lost_ns > 40e6) and
		(.groups[1:] | length == 29 and all(.lost_ns == 0))'
	run -0 rdmatrace diff --by client before.txt after.txt
	[[ ${lines[5]} == 192.0.2.39*slower ]]
}

@test "hosts go by their recorded names, in --by and in --peer" {
	thirty_clients 30 >other.txt
	recorded_trace
	rdmatrace report --json --by host recorded.txt other.txt |
		holds '[.groups[] | [.key, .completed]] | sort == [["filer7.example", 225], ["other.txt", 1170]]'
	for name in filer7 FILER7.example; do
		[ "$(completed --peer $name recorded.txt other.txt)" = 225 ]
	done
	[ "$(completed --peer filer recorded.txt other.txt)" = 0 ]
}

@test "--peer takes a subnet" {
	thirty_clients 30 >clients.txt
	[ "$(completed --peer 192.0.2.16/29 clients.txt)" = 320 ]
	[ "$(completed --peer 192.0.2.39/32 clients.txt)" = 10 ]
	[ "$(completed --peer 0.0.0.0/0 clients.txt)" = 1170 ]
	[ "$(completed --peer 2001:db8::/32 clients.txt)" = 0 ]
	sed -E 's/addr=192\.0\.2\.([0-9]+)/addr=[2001:db8:\1::1]/' clients.txt >six.txt
	[ "$(completed --peer 2001:db8:20::/44 six.txt)" = 400 ]
	for bad in 192.0.2.0/33 192.0.2.0/ filer/8 ::/129; do
		run -2 rdmatrace report --peer $bad clients.txt
		[[ $output == *"--peer takes"* ]]
	done
}

@test "--since and --until take clock times" {
	# Timestamp 30 is 22:13:50 UTC, and 07:13:50 on the next day in Tokyo.
	recorded_trace
	late=$(completed --since 31 recorded.txt)
	((late > 0 && late < 225))
	for time in 22:13:51 22:13:51.000 '2023-11-14 22:13:51' 2023-11-14T23:13:51+0100; do
		[ "$(TZ=UTC completed --since "$time" recorded.txt)" = "$late" ]
	done
	[ "$(TZ=JST-9 completed --since 07:13:51 - <recorded.txt)" = "$late" ]
	[ "$(TZ=JST-9 completed --until 22:13:51Z recorded.txt)" = $((225 - late)) ]
	# Here the trace begins just after midnight, so this means the day before.
	[ "$(TZ=XXX-1:47 completed --since 23:50 recorded.txt)" = 225 ]
	TZ=UTC run -2 rdmatrace report --since 22:14 --until 22:13 recorded.txt
	[[ $output == *"must be earlier"* ]]
	run -2 rdmatrace report --since 22:13 "$TRACES/healthy-v3.dat"
	[[ $output == *"does not hold the time of day"* ]]
}

@test "a filter that matches nothing says so, and diagnose exits 3" {
	for filter in "--peer 192.0.2.99" "--pid 99999" "--op REA" "--since 9999" "--connection 77"; do
		for trace in healthy-v3.dat link-down.dat; do
			# shellcheck disable=SC2086
			run -3 rdmatrace diagnose $filter "$TRACES/$trace"
			[[ $output == "NO MATCH nothing in the trace passes the filter"* ]]
		done
	done
	run -3 rdmatrace diagnose --json --pid 99999 "$TRACES/link-down.dat"
	holds '.verdict == "NO MATCH" and .findings == []' <<<"$output"
	# No request begins in the middle of this outage, but the outage is there.
	run -1 rdmatrace diagnose --since 120 --until 121 "$TRACES/link-down.dat"
}

@test "--pid takes a process with its threads, or one thread" {
	planted_trace
	[ "$(completed --pid 4242 planted.txt)" = 122 ]
	rdmatrace requests --json --pid 4242 planted.txt >all
	thread=$(jq -s '.[0].tid' all)
	[ "$(completed --pid "$thread" planted.txt)" = "$(jq -s "map(select(.tid == $thread)) | length" all)" ]
	rdmatrace report --json --by job planted.txt |
		holds 'any(.groups[]; .key == "slurm:plantedjob" and .completed == 122)'
}
