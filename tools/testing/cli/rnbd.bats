#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# RNBD: recordings from the lab, and made-up lines for what the lab cannot stage.

bats_require_minimum_version 1.5.0
set -o pipefail

OPS='DISCARD=8 FLUSH=13 READ=59 WRITE=60 WRITE_ZEROES=3'

# The column that trace-cmd 3.3 adds after the CPU.
without_flags() {
	sed -E 's/(\[[0-9]{3}\]) [^ ]{5} /\1 /'
}

setup_file() {
	export TRACES=$BATS_TEST_DIRNAME/../traces OPS_TEXT=$BATS_FILE_TMPDIR/ops.txt
	trace-cmd report -t "$TRACES/rnbd-ops.dat" | without_flags >"$OPS_TEXT"
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

same() {
	[ "$1" = "$2" ] || { echo "got '$1', not '$2'"; return 1; }
}

# report JQ_FILTER ARGUMENT...
report() {
	rdmatrace report --json "${@:2}" | jq -rc "$1"
}

counts() {
	report '[.operations[] | "\(.op)=\(.completed)"] | sort | join(" ")' "$@"
}

# findings ARGUMENT...: the kinds of severity warning or above, but for slowness.
findings() {
	report '[.findings[] | select(.severity != "info" and (.kind | startswith("slow") | not)) |
		.kind] | unique | join(" ")' "$@"
}

# finding KIND JQ_FILTER ARGUMENT...
finding() {
	report ".findings[] | select(.kind == \"$1\") | $2" "${@:3}"
}

# Makes a trace of lines "SECONDS EVENT: FIELDS".
made_up() {
	awk '{ time = $1; $1 = ""; printf "task-7 [000] ..... %.6f:%s\n", time, $0 }' >made-up.txt
}

@test "a stock recording gives every operation, joined, and no finding" {
	same "$(counts "$TRACES/rnbd-ops.dat")" "$OPS"
	same "$(report '.requests | [.completed, .both_sides, .pending]' "$TRACES/rnbd-ops.dat")" \
		'[143,143,0]'
	same "$(report '.connections | map([.label, .state, .credits])' "$TRACES/rnbd-ops.dat")" \
		'[["lab","closed",32]]'
	rdmatrace diagnose "$TRACES/rnbd-ops.dat"
}

@test "a stock request lasts from its issue to its completion" {
	local truth

	truth=$(awk '$5 ~ /^253,/ && $6 ~ /^R/ { time = $3; gsub(/[.:]/, "", time)
		if ($4 == "block_rq_issue:") sum -= time
		if ($4 == "block_rq_complete:") sum += time } END { printf "%.0f", sum }' "$OPS_TEXT")
	same "$(report '.operations[] | select(.op == "READ").latency_ns.sum' "$OPS_TEXT")" "$truth"
}

@test "each kernel's way of printing an operation reads the same" {
	same "$(counts "$OPS_TEXT")" "$OPS"
	# The kernel's own text adds READ to every operation.
	sed 's/flags: /&READ|/; s/0x2,0,4/be,0,4/' "$OPS_TEXT" >kernel.txt
	same "$(counts kernel.txt)" "$OPS"
	# Since 7.0 it is a number.
	sed -e 's/flags: SYNC,/flags: 256,/; s/flags: WRITE|SYNC,/flags: 257,/' \
		-e 's/flags: WRITE|SYNC|FUA/flags: 769/; s/flags: FLUSH|SYNC|FUA/flags: 770/' \
		-e 's/flags: WRITE|FLUSH|SYNC/flags: 259/; s/flags: WRITE|SECURE_ERASE|SYNC/flags: 261/' \
		"$OPS_TEXT" >new.txt
	same "$(counts new.txt)" "$OPS"
	# trace-cmd prints nothing for a read with no flag.
	sed 's/flags: SYNC,/flags: ,/' "$OPS_TEXT" >empty.txt
	same "$(report .requests.both_sides empty.txt)" 143
}

@test "6.1 gives the block layer's counts, from binary and text" {
	same "$(counts "$TRACES/rnbd/ops-6.1-stock.dat")" 'DISCARD=8 FLUSH=12 READ=49 WRITE=58'
	trace-cmd report "$TRACES/rnbd/ops-6.1-stock.dat" >report.txt
	same "$(counts report.txt)" 'DISCARD=8 FLUSH=12 READ=49 WRITE=58'
}

@test "a stock server alone counts the same, with or without its disk's events" {
	grep -v ': *253,' "$OPS_TEXT" >server.txt
	same "$(counts server.txt)" "$OPS"
	same "$(report .requests.latency_ns.count server.txt)" 143
	grep -v ' block_' "$OPS_TEXT" >no-block.txt
	same "$(counts no-block.txt)" "$OPS"
	same "$(report '.operations[] | select(.op == "READ").latency_ns.max' no-block.txt)" null
	grep process_rdma "$OPS_TEXT" >requests.txt
	same "$(counts requests.txt)" "$OPS"
	same "$(findings server.txt)$(findings no-block.txt)$(findings requests.txt)" ''
}

@test "block events alone prove nothing, until the major number is given" {
	grep ' block_' "$OPS_TEXT" >block.txt
	run --separate-stderr -3 rdmatrace diagnose block.txt
	# shellcheck disable=SC2154
	[[ $stderr == *'not counted'*--rnbd-major* ]]
	same "$(counts --rnbd-major 253 block.txt)" "$OPS"
	same "$(report '[.operations[].stages | keys[]] | unique' --rnbd-major 253 block.txt)" \
		'["remote"]'
}

@test "I/O whose completions were not recorded is not called unanswered" {
	grep -v block_rq_complete "$OPS_TEXT" >issues.txt
	echo 'sleep-1 [000] 9999.000000: tracing_mark_write: end' >>issues.txt
	same "$(findings issues.txt)" blind_spot
	[[ $(finding blind_spot .summary issues.txt) == *block_rq_complete* ]]
}

@test "a stock client that is seen to map its disk needs no number" {
	grep -E ': +253,| rtrs_| cm_' "$OPS_TEXT" | grep -v 'src=[^ ]*:1234 ' >client.txt
	same "$(counts client.txt)" "$OPS"
}

@test "a program on RTRS's port is no path" {
	made_up <<-'END'
	1 cm_event_handler: cm.id=1 src=192.0.2.2:4000 dst=192.0.2.1:1234 tos=0 ESTABLISHED (9/0)
	2 cm_event_handler: cm.id=1 src=192.0.2.2:4000 dst=192.0.2.1:1234 tos=0 DISCONNECTED (10/0)
	END
	run -3 rdmatrace diagnose made-up.txt
}

@test "with our events beside the stock ones, a request counts once" {
	local truth

	zcat "$TRACES/rnbd/ops-6.1.txt.gz" >ours.txt
	truth=$(grep -c rnbd_clt_io_done ours.txt)
	same "$(report '.requests | [.completed, .both_sides]' ours.txt)" "[$truth,$truth]"
	same "$(report '.memory_regions.rnbd | [.registered, .released] | unique' ours.txt)" \
		"[$(grep -c 'rtrs_clt_reg:' ours.txt)]"
	same "$(findings ours.txt)" ''
}

@test "any of our four systems may be left out" {
	local system truth

	trace-cmd report "$TRACES/rnbd/failover.dat" >all.txt
	truth=$(grep -c rnbd_clt_io_done all.txt)
	for system in rnbd_clt rtrs_clt rnbd_srv rtrs_srv; do
		grep -v " ${system}_" all.txt >part.txt
		same "$system $(report '.requests | [.completed, .both_sides, .pending]' part.txt)" \
			"$system [$truth,$truth,0]"
	done
}

@test "a failover is one lost path, and its requests count once" {
	local file

	for file in "$TRACES"/rnbd/failover{,-stock}.dat; do
		same "$(report '.requests | [.completed, .errors, .retransmits]' "$file")" '[187,0,8]'
		same "$(findings "$file")" 'connection_lost path_failover'
		same "$(finding path_failover .requests "$file")" 8
		[[ $(finding connection_lost .connection "$file") == *'-> 192.0.2.1:1234' ]]
	done
}

@test "a stock client's lost path shows without the events that can oops" {
	trace-cmd report "$TRACES/rnbd/disconnect-stock.dat" | grep -Ev ' (rtrs_|send_io)' >safe.txt
	same "$(finding connection_lost '[.cause, .recovered]' safe.txt)" '["peer_closed",true]'
	# What goes on over the other path is not put down to the lost one.
	trace-cmd report "$TRACES/rnbd/failover-stock.dat" | grep -Ev ' (rtrs_|send_io)' >safe.txt
	same "$(findings safe.txt)" 'connection_lost path_failover'
	[ "$(finding connection_lost .requests safe.txt)" -le 8 ]
}

@test "a server says why it refuses a path and drops a request" {
	report .findings "$TRACES/rnbd/bad-peer.txt.gz" >words
	grep -q 'CON_EXISTS: its old path has been in CONNECTING for 8' words
	grep -q 'without a reply: it refused its scatter-gather count, 256' words
}

@test "made up: a server path that has long been connecting keeps its client out" {
	made_up <<-'END'
	100 rtrs_srv_path_open: sess=0x1 path=0x2 state=CONNECTING state_ms=90000 client=192.0.2.2:4000 server=192.0.2.1:1234 replay=1 device=mlx5_0 sessname=x
	101 rtrs_srv_con_reject: sess=0x1 path=0x2 reason=CON_EXISTS error=-104 state=CONNECTING state_ms=91000 client=192.0.2.2:4001 server=192.0.2.1:1234
	102 rtrs_srv_con_reject: sess=0x1 path=0x2 reason=CON_EXISTS error=-104 state=CONNECTING state_ms=92000 client=192.0.2.2:4002 server=192.0.2.1:1234
	END
	same "$(findings made-up.txt)" 'connect_rejected connect_stuck'
	same "$(finding connect_stuck .time_ns made-up.txt)" 10000000000
	[[ $(finding connect_rejected tostring made-up.txt) == *'CON_EXISTS'*'in CONNECTING for'* ]]
}

@test "made up: a map that hangs shows the unanswered message, and why it was dropped" {
	made_up <<-'END'
	1.000 rnbd_clt_msg_send: sess=0x1 buf=0 type=SESS_INFO
	1.001 rtrs_clt_post: sess=0x1 path=0x2 cid=0 buf=0 dir=READ bytes=36 buf_rkey=0x10
	1.002 rtrs_srv_arrive: sess=0x1 path=0x2 cid=0 buf=0 buf_rkey=0x10
	1.003 rtrs_srv_drop: sess=0x1 path=0x2 cid=0 buf=0 reason=BAD_SG_COUNT value=256 state=CONNECTED
	60 print: end
	END
	same "$(findings made-up.txt)" 'protocol_error unanswered'
	same "$(rdmatrace requests --json made-up.txt | jq -c '[.op, .outcome, .sides]')" \
		'["SESS_INFO","pending","both"]'
	[[ $(finding protocol_error tostring made-up.txt) == *BAD_SG_COUNT* ]]
}

@test "made up: a silent peer is a lost heartbeat, and a user's disconnect is no fault" {
	local stop='rtrs_clt_path_stop: sess=0x1 path=0x2 state=CONNECTED status=SUCCESS cm_event=NONE'

	echo "1 $stop reason=HEARTBEAT_LOST" | made_up
	same "$(finding connection_lost .cause made-up.txt)" heartbeat_lost
	echo "1 $stop reason=USER" | made_up
	same "$(findings made-up.txt)" ''
}

@test "made up: a stock client's first connect times out with no event of the connection manager" {
	made_up <<-EOF
		1 cm_id_attach: cm.id=0 src=192.0.2.2:0 dst= device=rxe1
		31 cm_id_destroy: cm.id=33 src=192.0.2.2:37612 dst=192.0.2.9:1234 tos=0
		31 rtrs_clt_close_conns: RTRS-CLT: sess='' state=CONNECTING_ERR attempts='0' max-attempts='-1' fail='0'
	EOF
	same "$(findings made-up.txt)" connect_failed
	[[ $(finding connect_failed .connection made-up.txt) == *'-> 192.0.2.9'* ]]
}

@test "made up: a request that ends with its MR valid is a leak" {
	local io='sess=0x1 path=0x2 cid=1 buf=0 major=252 minor=0 op=READ sector=8 bytes=512' back

	for back in remote_inv local_inv complete; do
		printf '1 %s: %s\n' rnbd_clt_io_submit "$io" rtrs_clt_reg "$io" "rtrs_clt_$back" "$io" \
			rnbd_clt_io_done "$io error=0"
	done | made_up
	same "$(report '.memory_regions.rnbd | [.registered, .released]' made-up.txt)" '[3,2]'
	same "$(findings made-up.txt)" mr_leak
}

@test "made up: bios that the backing device merges or splits each get their end" {
	local request='process_rdma: I/O req: sess: s, type: READ, ver: 2, devid: 0'

	made_up <<-END
	1.000 $request, sector: 0, bsize: 4096, flags: SYNC, ioprio: 0
	1.000 block_bio_queue: 8,0 R 2048 + 8 [k]
	1.001 $request, sector: 8, bsize: 8192, flags: SYNC, ioprio: 0
	1.001 block_bio_queue: 8,0 R 2056 + 16 [k]
	1.003 block_rq_complete: 8,0 R () 2048 + 16 [0]
	1.008 block_rq_complete: 8,0 R () 2064 + 8 [0]
	END
	same "$(rdmatrace requests --json made-up.txt | jq -sc 'map(.latency_ns)')" '[3000000,7000000]'
}

@test "made up: a read on a disk that hangs from the start is pending, not done" {
	made_up <<-'END'
	1 process_rdma: I/O req: sess: s, type: READ, ver: 2, devid: 0, sector: 0, bsize: 4096, flags: SYNC, ioprio: 0
	1 block_bio_queue: 8,0 R 0 + 8 [k]
	60 print: end
	END
	same "$(findings made-up.txt)" unanswered
}

@test "made up: a write's response is found behind any number of reads that have none" {
	awk 'BEGIN {
		request = "1 process_rdma: I/O req: sess: s, type: X, ver: 2, devid: 0, sector: %d, " \
			"bsize: 512, flags: %s, ioprio: 0\n"
		for (i = 0; i < 40000; i++)
			printf request, i, "SYNC"
		printf request, 0, "WRITE"
	}' | made_up
	echo "task-7 [000] ..... 1.002000: send_io_resp_imm: sess='ip:192.0.2.2@ip:192.0.2.1'" \
		"state='CONNECTED' dir=WRITE err='-5' inval='0' glob-inval='1' msgid='0'" >>made-up.txt
	same "$(counts made-up.txt)" 'READ=40000 WRITE=1'
	same "$(report '.requests | [.errors, .latency_ns.sum]' made-up.txt)" '[1,2000000]'
}

@test "made up: requests that never end are bounded, and the limit is named" {
	awk 'BEGIN { for (i = 0; i < 270000; i++)
		printf "1 block_rq_issue: 252,0 R 4096 () %d + 8 [fio]\n", i * 8 }' | made_up
	run -2 --separate-stderr rdmatrace report --json --rnbd-major 252 made-up.txt
	same "$(jq -c '[.partial, .requests.pending]' <<<"$output")" '[true,262144]'
	[[ $stderr == *'more than 262144 RNBD requests in flight'* ]]
}

@test "random schedules: both sides, and each alone" {
	"$BATS_TEST_DIRNAME/rnbd_schedules.py" whole .
}

@test "random schedules: two hosts" {
	"$BATS_TEST_DIRNAME/rnbd_schedules.py" two_hosts .
}

@test "a server that hangs up because its queue pair has failed is not blamed" {
	finding connection_lost '.cause == "unknown" and .party == "unknown"' "$TRACES/rnbd/lossy-link.dat"
}

@test "random schedules: a local mirror of the disk never counts" {
	"$BATS_TEST_DIRNAME/rnbd_schedules.py" mirror .
}

@test "random schedules: cut at both ends" {
	"$BATS_TEST_DIRNAME/rnbd_schedules.py" cut .
}

@test "random schedules: lost events" {
	"$BATS_TEST_DIRNAME/rnbd_schedules.py" lossy .
}
