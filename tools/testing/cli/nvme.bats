#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# NVMe over RDMA: recordings from the lab, and made-up lines for what the lab cannot stage.

load ../streams/common

setup_file() {
	export NVME=$BATS_TEST_DIRNAME/../traces/nvme
	export HEALTHY=$BATS_FILE_TMPDIR/healthy.txt RAW=$BATS_FILE_TMPDIR/raw.txt
	zcat "$NVME/healthy-a.txt.gz" >"$HEALTHY"
	trace-cmd report -t "$NVME/healthy-a.dat" >"$RAW" 2>/dev/null
}

same() {
	[ "$1" = "$2" ] || { echo "got '$1', not '$2'"; return 1; }
}

# report JQ_FILTER ARGUMENT...
report() {
	rdmatrace report --json "${@:2}" | jq -rc "$1"
}

# requests JQ_FILTER ARGUMENT...: the filter gets them all as one array.
requests() {
	rdmatrace requests --json "${@:2}" | jq -src "$1"
}

io_counts() {
	report '[.operations[] | select(.op | IN("READ", "WRITE", "FLUSH", "DISCARD", "WRITE_ZEROES")) |
		"\(.op)=\(.completed)"] | sort | join(" ")' "$@"
}

# Makes the trace "t" of lines "SECONDS EVENT: FIELDS".
lines() {
	awk '{ time = $1; $1 = ""; printf "fio-7 [000] ..... %.6f:%s\n", time, $0 }' >t
}

# cm SECONDS ID EVENT
cm() {
	echo "$1 cm_event_handler: cm.id=$2 src=192.0.2.2:$((40000 + $2)) dst=192.0.2.1:4420 tos=0 $3"
}

# connect SECONDS QID: a queue is established, and its Connect is sent and answered.
connect() {
	cm "${1}1" "$2" 'ADDR_RESOLVED (0/0)'
	cm "${1}2" "$2" 'ESTABLISHED (9/0)'
	echo "${1}3 nvme_setup_cmd: nvme0: qid=0, cmdid=0, nsid=1, flags=0x0, meta=0x0," \
		"cmd=(nvme_fabrics_type_connect recfmt=0, qid=$2, sqsize=31, cattr=0, kato=0)"
	echo "${1}4 nvme_complete_rq: nvme0: qid=0, cmdid=0, res=0x1, retries=0, flags=0x0, status=0x0"
}

# issue SECONDS DISK CID SECTOR: a write of 4 KiB to a disk of that block size.
issue() {
	echo "$1 nvme_setup_cmd: nvme0: disk=$2, qid=1, cmdid=$3, nsid=1, flags=0x0, meta=0x0," \
		"cmd=(nvme_cmd_write slba=$(($4 / 8)), len=0, ctrl=0x0, dsmgmt=0, reftag=0)"
	echo "$1 block_rq_issue: 259,0 WS 4096 () $4 + 8 [fio]"
}

# ends SECONDS DISK CID STATUS
ends() {
	echo "$1 nvme_complete_rq: nvme0: disk=$2, qid=1, cmdid=$3, res=0x0, retries=0, flags=0x0, status=$4"
}

@test "a recording, the kernel's text and trace-cmd's give the same requests" {
	local filter='map([.op, .bytes, .offset, .attempts, .process]) | sort'

	same "$(io_counts "$NVME/healthy-a.dat")" 'DISCARD=6 FLUSH=7 READ=158 WRITE=158 WRITE_ZEROES=3'
	same "$(report '[.requests.both_sides == .requests.completed, .requests.pending,
		(.connections | map([.label, .state]))]' "$NVME/healthy-a.dat")" '[true,0,[["nvme0","closed"]]]'
	same "$(requests "$filter" "$HEALTHY")" "$(requests "$filter" "$NVME/healthy-a.dat")"
	same "$(requests "$filter" "$RAW")" "$(requests "$filter" "$NVME/healthy-a.dat")"
}

@test "a request lasts from its setup to its completion" {
	local truth

	grep -v ' block_' "$HEALTHY" >t
	truth=$(perl -ne 'next unless / (\d+)\.(\d+): nvme_(setup_cmd|complete_rq): .*(qid=[1-9], cmdid=\d+)/;
		my ($us, $step, $id) = ("$1$2", $3, $4);
		if ($step eq "setup_cmd") { $sent{$id} = $us } else { $sum += $us - $sent{$id} }
		END { print $sum * 1000 }' t)
	same "$(requests 'map(select(.device).latency_ns) | add' t)" "$truth"
}

@test "the forms of Linux 5.10: a bare tag at the end, and a pointer for the target's controller" {
	perl -pe 's/\bcid=(\d+)/"cid=" . $1 % 4096/e if /nvme_complete_rq/;
		  s/ctrl_id=(\d+)/$1 ? "ctrl=0xffff888004a3${1}000" : "ctrl=0x0"/e if /nvmet_req/' "$RAW" >t
	grep -q 'ctrl=0xffff' t
	same "$(io_counts t)" "$(io_counts "$RAW")"
	same "$(report '.requests' t)" "$(report '.requests' "$RAW")"
	faults - t
}

@test "I/O queues that connect side by side are one controller's" {
	{
		connect 1.00 0
		connect 1.01 1
		connect 1.02 2
		issue 2 nvme0n1 1 8
		ends 2.001 nvme0n1 1 0x0
		issue 60 nvme0n1 2 8
		ends 60.001 nvme0n1 2 0x0
	} | lines
	same "$(report '.connections | map(.state)' t)" '["up"]'
	faults - t
}

@test "a request that is sent again counts once, with all of its wait" {
	local resent='map(select(.attempts > 1) | [.attempts, (.latency_ns / 1e9 | floor)]) | [length, unique]'

	same "$(requests "$resent" "$NVME/two-paths-a.dat")" '[4,[[2,7]]]'
	same "$(requests "$resent" "$NVME/blackhole-a.dat")" '[8,[[2,16]]]'
	same "$(requests 'map(select(.attempts > 1).attempts)' "$NVME/hung-disk-a.dat")" '[3,3,3,3]'
	finding connection_lost '.requests == 4 and .lost_ns > 28e9' "$NVME/two-paths-a.dat"
}

@test "an RDMA Read is not the disk's time" {
	local slow='map(select(.op == "WRITE" and .bytes > 4096 and .latency_ns > 240e6).stages)'

	same "$(requests "$slow"' | [length > 5, all(.rdma_read > 100e6 and .server_execute < 20e6)]' \
		"$NVME/slow-network-a.dat")" '[true,true]'
	same "$(requests "$slow"' | [length > 5, all(.rdma_read < 100e6 and .server_execute > 390e6)]' \
		"$NVME/slow-disk-a.dat")" '[true,true]'
}

@test "a host that gives up on the target's disk says so, and nothing else is blamed on it" {
	finding connection_lost '.cause == "command_timeout" and .party == "server" and
		(.summary | test("/dev/dm-0")) and (.advice | test("io_timeout"))' "$NVME/hung-disk-a.dat"
	faults connection_lost:unknown "$NVME/blackhole-a.dat"
	faults connection_lost:unknown "$NVME/keep-alive-a.dat"
	finding connection_lost '.requests == 0' "$NVME/keep-alive-a.dat"
}

@test "a write whose data never came is the network's, unless the target may not have looked" {
	as_text nvme/small-mtu.dat >whole.txt 2>/dev/null
	finding connection_lost '.cause == "command_timeout" and .party == "network"' whole.txt
	grep -E ' (nvmet_req_[a-z]+: |block_bio_queue: +253,|cm_[a-z_]+: .* src=[0-9.]+:4420 )' whole.txt >target.txt
	finding connection_lost '.cause == "unknown" and .party == "network"' target.txt

	grep -v ' block_' whole.txt >no-bios.txt
	finding connection_lost '.party == "unknown"' no-bios.txt

	# The write before it stays in the disk, which may then have blocked the target's worker.
	grep -v ' nvmet_req_complete: .* cid=16509 ' whole.txt >blocked.txt
	finding connection_lost '.party != "network"' blocked.txt
}

@test "a response that never came is the network's only if packets were sent again" {
	as_text nvme/lost-response.dat 2>/dev/null | grep -v ' counters=port ' >no-counters.txt
	finding connection_lost '.party == "unknown" and (.summary | test("no response came"))' no-counters.txt
}

@test "a slow disk behind two addresses is one finding, from either end" {
	as_text nvme/slow-disk-two-paths.dat >both.txt 2>/dev/null
	grep -vE ' (nvmet_req_[a-z]+: |block_[a-z_]+: +(253|1),)' both.txt >host.txt
	grep -vE ' ((probe_)?nvme_[a-z_]+: |block_[a-z_]+: +259,)' both.txt >target.txt
	for view in both:slow_server host:slow_remote target:slow_server; do
		same "$(report '.findings | map([.kind, .requests])' "${view%:*}.txt")" "[[\"${view#*:}\",86]]"
	done
}

@test "a target alone names the process that removed its port" {
	finding connection_lost '.cause == "local_request" and .recovered and (.summary | test("^rm "))' \
		"$NVME/target-only-outage-a.dat"
	same "$(report '.connections | length' "$NVME/target-only-outage-a.dat")" 1
}

@test "an outage is one story in the traces of two hosts" {
	set -- "$NVME"/{host,target}-only-outage-a.dat
	same "$(io_counts "$@")" 'READ=497 WRITE=506'
	faults connect_rejected,connection_lost:peer_closed "$@"
	same "$(report '.connections | length' "$@")" 1
}

@test "so it is in a trace that begins after the connect" {
	for name in reconnect two-paths keep-alive; do
		trace-cmd report -t "$NVME/$name-a.dat" 2>/dev/null | sed '2,/^ *fio-/d' >t
		run -1 grep -m1 'opcode=127' <(head -n 200 t)
		same "$(report '[.findings[] | select(.kind == "connection_lost").recovered]' t)" '[true]'
	done
}

@test "I/O that fails for want of a path is an error, once" {
	{
		connect 1.00 0
		connect 1.01 1
		issue 2 nvme0c0n1 1 8
		ends 2.001 nvme0c0n1 1 0x0
		echo '3 block_bio_queue: 259,1 WS 16 + 8 [fio]'
		echo '3 block_bio_remap: 259,0 WS 16 + 8 <- (259,1) 16'
		issue 3 nvme0c0n1 2 16
		cm 4 1 'DISCONNECTED (10/0)'
		ends 4.001 nvme0c0n1 2 0x371
		cm 4.002 0 'DISCONNECTED (10/0)'
		echo '5 block_bio_queue: 259,1 WS 24 + 8 [fio]'
		echo '9 block_bio_complete: 259,1 WS 16 + 8 [-5]'
		echo '9 block_bio_complete: 259,1 WS 24 + 8 [-5]'
		echo '9 block_bio_complete: 259,7 WS 24 + 8 [-5]'
	} | lines
	same "$(requests 'map([.offset, .status, .attempts, .stages])' --failed t)" \
		'[[8192,"EIO",1,{"retry":6000000000}],[12288,"EIO",0,{"client_queue":4000000000}]]'
	same "$(report .requests.pending t)" 0
}

@test "so it is where the kernel has no NVMe event for a request that it never sent" {
	{
		connect 1.00 0
		connect 1.01 1
		issue 2 nvme0n1 1 8
		ends 2.001 nvme0n1 1 0x0
		echo '5 block_bio_queue: 259,0 WS 24 + 8 [fio]'
		echo '9 block_rq_complete: 259,0 WS () 24 + 8 [-67]'
		echo '9 block_rq_complete: 259,7 WS () 24 + 8 [-67]'
	} | lines
	same "$(requests 'map([.offset, .status, .attempts])' --failed t)" '[[12288,"ENOLINK",0]]'
}

@test "without multipath too, and a command that is only put off is no error" {
	{
		issue 3 nvme0n1 2 16
		ends 4 nvme0n1 2 0x371
		ends 5 nvme0n1 2 0x370
		ends 9 nvme0n1 2 0x370
		echo '9 block_rq_complete: 259,0 WS () 16 + 8 [-5]'
	} | lines
	same "$(requests 'map([.offset, .status, .latency_ns])' --nvme nvme0 t)" '[[8192,"EIO",6000000000]]'
}

@test "a controller of unknown transport is left out, and named" {
	run -3 rdmatrace diagnose "$NVME/late-start-a.dat"
	[[ $output == *"190 NVMe commands not counted"*"nvme0, nvme1"*--nvme* ]]
	run -3 rdmatrace diagnose --nvme nvme7 "$NVME/late-start-a.dat"
	[[ $output == *"190 NVMe commands not counted"* ]]
	same "$(io_counts --nvme nvme0,nvme1 "$NVME/late-start-a.dat")" 'READ=103 WRITE=87'
	run -0 rdmatrace diagnose "$NVME/mixed-a.dat"
	[[ $output != *"not counted"* ]]
	for name in nvme1n1 /dev/nvme1 nvme 'nvme1,' ''; do
		run -2 rdmatrace diagnose --nvme "$name" "$NVME/late-start-a.dat"
		[[ $output == *"such as nvme1"* ]]
	done
}

@test "half of a command's events are a blind spot, and no hang" {
	for event in nvme_setup_cmd nvme_complete_rq nvmet_req_init nvmet_req_complete; do
		grep -v " $event:" "$HEALTHY" >t
		rdmatrace report --json --nvme nvme0,nvmet t |
			holds "any(.findings[]; .summary | test(\"$event is missing\"))"
		same "$(report .requests.pending --nvme nvme0,nvmet t)" 0
	done
}

@test "show, diff and the exports know NVMe" {
	run -0 rdmatrace show "$(requests 'map(select(.stages.rdma_read))[0].id' "$HEALTHY")" "$HEALTHY"
	[[ $output == *nvme_setup_cmd*nvmet_req_init*block_bio_queue*nvmet_req_complete*nvme_complete_rq* ]]
	run rdmatrace diff "$HEALTHY" "$NVME/slow-disk-a.dat"
	[[ $output == *WRITE*server_execute* || $output == *WRITE*"executing on the server"* ]]
	for format in html perfetto openmetrics csv; do
		rdmatrace export --format $format -o out "$HEALTHY"
		grep -q WRITE_ZEROES out
	done
	run -1 rdmatrace diagnose --redact "$NVME/hung-disk-a.dat"
	[[ $output != *192.0.2* && $output != *dm-0* ]]
}
