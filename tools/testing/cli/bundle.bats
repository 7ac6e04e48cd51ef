#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016,SC2154

load ../output/common

# All that must survive, of the FILEs.
essence() {
	rdmatrace report --json "$@" 2>/dev/null | jq -c '.verdict, .loss, .requests, .operations,
		(.connections | length), (.findings[] | [.kind, .cause, .severity, .requests, .time_ns])'
}

unpack() {
	rm -rf unpacked
	mkdir unpacked
	tar xf "$1" -C unpacked
}

@test "a bundle holds the files as they are, and the page" {
	run -0 rdmatrace bundle -o ticket.tgz "$TRACES"/two-hosts-{server,client}.dat
	[[ -z $output && $(stat -c %a ticket.tgz) == 600 ]]
	gzip -t ticket.tgz
	unpack ticket.tgz
	cmp unpacked/0001-two-hosts-server.dat "$TRACES/two-hosts-server.dat"
	grep -q '108 requests completed' unpacked/report.html
	rdmatrace report ticket.tgz unpacked >report.txt
	lacks Skipped report.txt
	[ "$(essence ticket.tgz)" = "$(essence "$TRACES"/two-hosts-{server,client}.dat)" ]
}

@test "a redacted bundle of any kind of input reads back to the same counts and findings" {
	for input in link-down.dat lost-events.dat rnbd-ops.dat 'two-hosts-*.dat' ctf/{full-queue,killed-peer} \
		made-up/leaked-mr.txt.gz awkward/clock-{x86-tsc,counter}.dat faults/{enospc,own-port-down}.dat \
		field/{counters.txt,old-server-error.txt,perf-trace-plain.txt,flight} 'logs/*.txt' \
		nvme/{{two-paths,mixed,rejected,target-only,keep-alive}-a.dat,healthy-a.txt.gz}; do
		echo "$input"
		# shellcheck disable=SC2206
		files=("$TRACES"/$input)
		rdmatrace bundle --redact -o ticket.tar "${files[@]}"
		diff <(essence ticket.tar) <(essence "${files[@]}")
	done
}

@test "a redacted bundle holds no planted name, address or key" {
	planted_trace
	key=$(grep -oP -m1 'xprtrdma_mr_map: .*:0x\K[0-9a-f]{8}' planted.txt)
	sed -i "s/0x$key/0x5ec2e7ed/g" planted.txt
	cat >planted.log <<-EOF
		Mar  4 02:10:05 plantedlogger kernel: rpcrdma: connection to 198.51.100.77:20049 closed (-103)
		Mar  4 02:10:06 plantedlogger sudo: planteduser ran /home/plantedfile
		Mar  4 02:10:07 plantedlogger plantedapp[7]: rtrs_client L610: <plantedsession>: RDMA failed: remote access error
		ip-203-0-113-9:44:45 [2] NCCL WARN NET/IB : Got completion from peer 198.51.100.77<401> with error 12, opcode 0, len 0, vendor err 129
	EOF
	secrets="planted|0-113|198\\.51|192\\.0\\.2|5ec2e7ed|$((0x5ec2e7ed))|ffff[0-9a-f]{12}"
	rdmatrace bundle -o plain.tar planted.txt planted.log
	grep -aq plantedsession plain.tar
	rdmatrace bundle --redact -o ticket.tar planted.txt planted.log
	lacks "$secrets" ticket.tar
	[ "$(essence ticket.tar)" = "$(essence plain.tar)" ]

	# The page and the transcripts call the server, and the job's user, the same.
	unpack ticket.tar
	server=$(rdmatrace report --json ticket.tar | jq -r '.connections[0].server.address')
	user=$(rdmatrace requests --json --pid 4242 ticket.tar | jq -rs '.[0].user')
	grep -q "&#62; $server:20049" unpacked/report.html
	grep -q "user $user" unpacked/report.html
	grep -qF "to\\040$server:20049" unpacked/0002-*
	grep -qF 'vendor\040err\040129' unpacked/0002-*
}

@test "a redacted bundle holds no NQN, and no path of a target's disk" {
	zcat "$TRACES/nvme/healthy-a.txt.gz" | sed -E '/ nvmet_req_/s:disk=[^,]*:disk=/dev/planted:' >planted.txt
	sed -i '/ nvme_setup_cmd: /{h; s/nvme_setup_cmd: .*/nvme_rdma_ctrl_open: ctrl_id=0 cntlid=1 state=LIVE '\
'peer=192.0.2.1:4420 replay=1 subsysnqn=nqn.2014-08.planted:disks hostnqn=nqn.planted/; G; :rest; n; b rest}' planted.txt
	rdmatrace bundle -o part.tar --since 1 planted.txt
	grep -aq 'subsysnqn=nqn.2014-08.planted' part.tar
	grep -aq disk=/dev/planted part.tar
	rdmatrace bundle --redact -o ticket.tar planted.txt
	[ "$(essence ticket.tar)" = "$(essence planted.txt)" ]
	lacks 'planted|nqn\.|192\.0\.2' ticket.tar
}

@test "it holds this host's status, and needs no recording" {
	run -0 rdmatrace bundle -o host.tar
	[[ $output == *"only this host's status"* ]]
	unpack host.tar
	grep -qF "$(uname -n)" unpacked/status.txt
	holds 'has("verdict")' <unpacked/status.json
	run rdmatrace diagnose host.tar
	((status == 1 || status == 3))
	cp "$TRACES/healthy-v3.dat" trace.dat
	rdmatrace bundle --redact -o ticket.tar
	[ "$(completed ticket.tar)" = 225 ]
	unpack ticket.tar
	run ! grep -wF "$(uname -n)" unpacked/status*
}

@test "--since and --until keep the incident's part, and who recorded it" {
	run -0 rdmatrace bundle -o part.tar --until 26 "$TRACES/slow-disk.dat"
	[[ $output == *"reads as SLOW"* ]]
	rdmatrace report --json part.tar | holds '.end_ns == 26e9 and
		.requests.completed + .requests.pending == $begun' \
		--argjson begun "$(completed --until 26 "$TRACES/slow-disk.dat")"
	planted_trace
	rdmatrace bundle -o part.tar --since 31 planted.txt
	rdmatrace report --json --by host part.tar |
		holds '.start_ns == 31e9 and .groups[0].key == "plantedhost.example"'
	run -2 rdmatrace bundle -o none.tar --since 999 planted.txt
	[ ! -e none.tar ]
}

@test "a bundle is whole or not at all, private, and never replaces its input" {
	mkdir out
	echo old >out/ticket.tar
	chmod 644 out/ticket.tar
	run -2 bash -c "ulimit -f 200; rdmatrace bundle -o out/ticket.tar '$TRACES/faults/hog.dat'"
	[[ $(<out/ticket.tar) == old && $(ls -A out) == ticket.tar ]]
	run -2 rdmatrace bundle -o /dev/full "$TRACES/healthy-v3.dat"
	[[ $output == *"No space left"* ]]
	rdmatrace bundle -o out/ticket.tar "$TRACES/healthy-v3.dat"
	[ "$(stat -c %a out/ticket.tar)" = 600 ]
	run -2 rdmatrace bundle -o out/ticket.tar out/ticket.tar
	run -2 rdmatrace export --format csv -o out/ticket.tar out/ticket.tar
	[ "$(completed out/ticket.tar)" = 225 ]
	run -2 rdmatrace bundle -o piped.tar - <"$TRACES/healthy-v3.dat"
	run -2 rdmatrace bundle "$TRACES/healthy-v3.dat"
}

@test "a stored bundle still opens" {
	run -1 rdmatrace diagnose --json "$TRACES/bundle-format1.tar.gz"
	holds '.findings[0] | .kind == "connection_lost" and .cause == "completion_error"' <<<"$output"
	[ "$(completed "$TRACES/bundle-format1.tar.gz")" = "$(completed "$TRACES/retry-exceeded.dat")" ]
}

@test "a transcript that is cut or garbled is damaged, and crashes nothing" {
	unpack "$TRACES/bundle-format1.tar.gz"
	head -n 200 unpacked/0001-* >short
	run -2 rdmatrace diagnose short
	[[ $output == *"cut short after line 200"* ]]
	sed '1s/ 1 / 2 /' short >later
	run -2 rdmatrace diagnose later
	[[ $output == *"a later release"* ]]
	for seed in {1..20}; do
		perl -pe "BEGIN { srand $seed } substr(\$_, rand length, 1) = (qw(| \\\\ - 9 =), ' ')[rand 6] if rand() < .3" \
			unpacked/0001-* >garbled
		run rdmatrace report garbled
		((status <= 2))
	done
}
