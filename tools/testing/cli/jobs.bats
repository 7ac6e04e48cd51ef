#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Which rank a job waits for, on simulated jobs with known answers.

load ../input/common

F=rdmatrace_fabric
V=rdmatrace_verbs
# Each way in which a job can be recorded.
FORMS=("" --released --verbs "--verbs --released")

job() {
	rm -rf t
	# shellcheck disable=SC2048,SC2086
	job.py t $* >truth
}

# verdict OPTION...: "kind/cause/source rank;" for each loud finding about that job.
verdict() {
	job "$@"
	loud t
}

loud() {
	rdmatrace diagnose --json "$@" >said || [ $? = 1 ] || echo failed
	jq -j '.findings[] | select(.severity != "info") |
		"\(.kind)/\(.cause)/\([.who[] | select(.role == "source") | .name] | join(","));"' said
}

# each_form EXPECTED OPTION...
each_form() {
	for form in "${FORMS[@]}"; do
		is "$form $(verdict "$form" "${@:2}")" "$form $1"
	done
}

@test "a late rank is named with its host and pid, in a ring, a tree and under a master" {
	for shape in ring ahead tree master; do
		each_form "waiting_on_peer/straggler/2;" --shape $shape --late 2
		says "rank 2 (node1, pid 100) was late to post"
	done
	each_form "waiting_on_peer/straggler/1;" --ranks 2 --late 1
	# Here no wait overlaps that of the rank before: the delay travels a step at a time.
	is "$(verdict --ranks 8 --late 5 --work 100000 --steps 40)" "waiting_on_peer/straggler/5;"
	is "$(verdict --ranks 16 --shape tree --late 3 --late 12 | tr ';' '\n' | sort | xargs)" \
		"waiting_on_peer/straggler/12 waiting_on_peer/straggler/3"
}

@test "the waits that are reported are those of the simulation" {
	job --late 2 --ranks 8
	rdmatrace report --json t | jq -r '.ranks[] | "\(.rank) \(.waited_ns / 1000)"' | join - <(cut -c8- truth) |
		awk '{ n++; if ($2 < $3 * 0.99 - 100 || $2 > $3 * 1.01 + 100) { print; exit 1 } } END { exit n != 8 }'
	loud t
	lost=$(awk '{ sum += $3 } END { print sum * 1000 }' truth)
	is "$(jq ".findings[0].lost_ns / $lost | . > 0.95 and . <= 1.01" said)" true
}

@test "a rank is found however the peers are numbered, addressed and awaited" {
	is "$(verdict --late 1 --shuffled)" "waiting_on_peer/straggler/1;"
	is "$(verdict --late 1 --any-source)" "waiting_on_peer/straggler/1;"
	is "$(verdict --late 1 --any-source --released)" "waiting_on_peer/straggler/1;"
	is "$(verdict --late 1 --blocking --released)" "waiting_on_peer/straggler/1;"
	is "$(verdict --late 5 --ranks 8 --verbs --lids)" "waiting_on_peer/straggler/5;"
	is "$(verdict --late 1 --steps 100 --first-late 80)" "waiting_on_peer/straggler/1;"
}

@test "with no addresses, peers that are not in the order of their ranks are not guessed at" {
	is "$(verdict --late 1 --shuffled --released)" "blind_spot/missing_events/;"
}

@test "a slow link is told from a late rank" {
	each_form "waiting_on_peer/straggler/2;" --slow-link 2
	says "its link was slow"
	is "$(jq -r '.findings[0].party' said)" network
}

@test "jobs that are evenly loaded, or idle together, raise nothing" {
	for shape in ring ahead tree master; do
		each_form "" --shape $shape --work 200000
	done
	each_form "" --shape ahead --idle 20000000
	each_form "" --idle 20000000 --stop 10000000
	is "$(verdict --shape ahead --idle 20000000 --stop 10000000)" ""
	each_form "" --shape ahead --work 4000000 --stop 27500000
}

@test "a hang is followed to the rank that waits for nobody, and has its length" {
	for shape in ring ahead tree; do
		each_form "waiting_on_peer/hung/2;" --shape $shape --hung 2 --stop 15100000
		says "have waited for it for 15.0 s"
	done
	is "$(verdict --hung 2 --verbs --shape master)" "waiting_on_peer/hung/2;"
	is "$(verdict --hung 2 --released --shape master)" "waiting_on_peer/hung/2;"
	is "$(verdict --hung 2 --any-source --shape master)" "waiting_on_peer/hung/2;"
	is "$(jq -c '[.verdict, .findings[0].recovered]' said)" '["STALL",false]'
}

@test "a hang that ends is one too" {
	each_form "waiting_on_peer/hung/3;" --paused 3
	is "$(jq '.findings[0].recovered' said)" true
}

@test "a cycle is a deadlock" {
	for form in "" --released; do
		is "$(verdict --deadlock $form)" "waiting_on_peer/hung/;"
		says "deadlock: rank 0 (node0, pid 100) waits for rank 1 (node0, pid 101), in a cycle of 2"
	done
}

@test "the hosts' clocks are lined up by the messages" {
	for skew in 3000000 -3000000 700; do
		each_form "waiting_on_peer/straggler/2;" --late 2 --ranks 6 --skew $skew
		says "late to post"
		is "$(rdmatrace report --json t | jq '.end_ns - .start_ns | . > 1.1e9 and . < 1.3e9')" true
		is "$(verdict --skew $skew --work 200000)" ""
	done
}

@test "a clock that no message contradicts is no slow link" {
	for skew in 30000 -30000; do
		for shape in ring tree master; do
			is "$(verdict --late 2 --shape $shape --skew $skew)" "waiting_on_peer/straggler/2;"
			says "late to post"
		done
	done
	is "$(verdict --slow-link 2 --ranks 24 --steps 100)" "waiting_on_peer/straggler/2;"
	says "its link was slow"
}

@test "equal pids and QP numbers on two hosts stay apart" {
	job --verbs
	by() {
		rdmatrace report --json --by "$1" t | jq -j '.groups | sort_by(.key)[] | "\(.key):\(.completed);"'
	}
	is "$(by rank)" "0:40;1:40;2:40;3:40;"
	is "$(by host)" "node0:80;node1:80;"
	is "$(by pid)" "100 on node0:40;100 on node1:40;101 on node0:40;101 on node1:40;"
	is "$(by job)" "77:160;"
}

@test "receives are left out of the verdict's percentiles and the slowest" {
	job --shape ahead --work 200000
	rdmatrace report --json t >said
	is "$(jq -c '[.requests.latency_ns.max < 1e5, (.operations[] | select(.op == "TRECV") |
		.latency_ns.p50 > 1e8)]' said)" "[true,true]"
	is "$(rdmatrace requests --json --slowest 5 t | jq -r .op | uniq)" TSEND
	is "$(rdmatrace requests --json --slowest 5 --op TRECV t | jq -r .op | uniq)" TRECV
	rdmatrace report t | sed -n '/^Slowest/,/^$/p' >said
	says TSEND
	run ! grep TRECV said
}

@test "the ranks may be named one by one, or come in an archive or a redacted bundle" {
	job --released --hung 2
	is "$(loud t/rank*)" "waiting_on_peer/hung/2;"
	tar czf t.tgz t
	is "$(loud t.tgz)" "waiting_on_peer/hung/2;"
	job --late 2
	rdmatrace bundle --redact -o bundle.tar.gz t 2>/dev/null
	is "$(loud bundle.tar.gz)" "waiting_on_peer/straggler/2;"
	run ! grep node1 said
	is "$(loud --redact t)" "waiting_on_peer/straggler/2;"
	run ! grep node1 said
}

@test "a rank that was not recorded is never taken for healthy" {
	job --late 2 --delay 200000
	rm -r t/rank2
	is "$(loud t)" "blind_spot/missing_events/;"
	job --hung 2
	rm -r t/rank2
	is "$(loud t)" "waiting_on_peer/hung/;"
	says "a peer that was not recorded has kept rank 3"
}

@test "the page has a matrix of bytes and one of waits, in blocks for a large job" {
	job --late 2
	rdmatrace export --format html -o page.html t
	is "$(grep -o 'title="[0-9] to [0-9]: 80.0 KiB"' page.html | wc -l)" 4
	grep -qE 'title="2 to 3: [0-9.]+ m?s"' page.html
	job --ranks 64 --steps 1 --verbs
	rdmatrace export --format html -o page.html t
	grep -q 'title="62-63 to 0-1: 4.00 KiB"' page.html
}

@test "more traces than descriptors are read, with every receive that was posted" {
	job --ranks 48 --steps 2 --verbs
	ulimit -n 32
	is "$(operations t)" "verbs RECV 96 0 0;verbs SEND 96 0 0;"
}

# fails_at RANK MICROSECONDS PEER: its send to that peer gets RETRY_EXC_ERR.
fails_at() {
	ctf.py "t/rank$1" --host "node$1" <<-EOF
		1 9 rdmatrace_probe:process_start name=solver
		2 9 $V:qp_state device=mlx5_0 qp_num=5 old_state=1 new_state=2 local_gid=192.0.2.1$1 remote_gid=192.0.2.1$3 remote_qp_num=6$1
		3 9 $V:qp_state device=mlx5_0 qp_num=60 old_state=1 new_state=2 local_gid=192.0.2.1$1 remote_gid=192.0.2.10 remote_qp_num=5
		4 9 $V:qp_state device=mlx5_0 qp_num=61 old_state=1 new_state=2 local_gid=192.0.2.1$1 remote_gid=192.0.2.11 remote_qp_num=5
		5 9 $V:qp_state device=mlx5_0 qp_num=63 old_state=1 new_state=2 local_gid=192.0.2.1$1 remote_gid=192.0.2.13 remote_qp_num=5
		10 9 $V:post_send device=mlx5_0 qp_num=5 opcode=2 flags=2
		$2 9 $V:poll_cq device=mlx5_0 qp_num=5 opcode=255 status=${4:-12}
	EOF
}

@test "of many failures, the first is given, and the peer that most point to" {
	fails_at 0 900000 1
	fails_at 1 600000 2
	fails_at 2 20 0 0
	fails_at 3 500000 2
	loud t
	is "$(jq -r '.findings[0] | .kind, .summary' said | xargs)" "connection_lost 3 connection losses, the first: rank 3 to rank 2: RETRY_EXC_ERR on SEND with wr_id 0x0 of QP 5 (vendor error 0x0); 2 of 3 lost connections led to rank 2 (node2, pid 9)"
}

@test "a libfabric error after a peer has gone is a lost connection, whatever the provider calls it" {
	for error in "error=5 provider_error=12" error=111 "error=256"; do
		rm -rf t
		ctf.py t <<-EOF
			1 9 rdmatrace_probe:process_start name=solver
			2 9 $F:ep_open ep=1 type=3
			3 9 $F:ep_bind ep=1 tx_cq=1 rx_cq=1
			10 9 $F:op ep=1 op_id=1 op=2 context=1 peer=1 completes=1
			$([ "$error" != error=256 ] || echo "20 9 $F:cm_event ep=2 layer=1 type=1")
			30 9 $F:completion_error cq=1 context=1 flags=0x808 $error
		EOF
		[[ $(findings t) == connection_lost/* ]]
	done
}

@test "a data path that goes round the probes is a blind spot, with its remedy" {
	ctf.py direct <<-EOF
		1 9 rdmatrace_probe:process_start name=solver
		2 9 $V:mr_reg device=mlx5_0 mr=1 length=4096
		3000000 9 rdmatrace_probe:process_exit
	EOF
	is "$(findings direct)" "blind_spot/bypassed;"
	says UCX_TLS=rc_verbs
	{
		echo "1 9 rdmatrace_probe:process_start name=solver"
		echo "2 9 $V:cq_live device=efa_0 cq=1"
		echo "3 9 $V:qp_live device=efa_0 qp_num=7 type=255 send_cq=1 max_send_wr=16"
		seq -f "%.0f 9 $V:post_send device=efa_0 qp_num=7 opcode=2 flags=2" 10 2009
		echo "9000000 9 $V:mr_dereg error=1"
	} | ctf.py unpolled
	is "$(findings unpolled)" "blind_spot/bypassed;"
	is "$(operations unpolled)" "verbs SEND 0 2000 0;"
}
