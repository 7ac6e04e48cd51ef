#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Joining libfabric events, on traces written from a script with known answers.

load ../input/common

F=rdmatrace_fabric

# Process 9 opens endpoint 1, and then does what standard input says.
trace() {
	{
		echo "1 9 rdmatrace_probe:process_start name=app"
		echo "2 9 $F:ep_open ep=1 provider=verbs domain=rxe0 type=1 tx_size=64"
		echo "3 9 $F:ep_bind ep=1 tx_cq=1 rx_cq=2"
		cat
	} | ctf.py t
}

@test "the doorbell splits an operation, and the layer beneath is not counted" {
	trace <<-EOF
		10 9 $F:op ep=1 op_id=1 op=5 context=0xa0 length=64 completes=1
		12 9 $F:op ep=2 layer=1 op_id=2 parent_id=1 op=5 context=0xa0 completes=1
		15 9 $F:op_wr op_id=2 top_op_id=1 device=rxe0 queue_num=17
		90 9 $F:completion cq=1 layer=1 context=0xa0
		100 9 $F:completion cq=1 context=0xa0
	EOF
	is "$(rdmatrace requests --json t | jq -c '[.op, .bytes, .stages]')" \
		'["WRITE",64,{"client_queue":5000,"remote":85000}]'
}

@test "the CQ tells a send from a receive with the same context" {
	trace <<-EOF
		10 9 $F:op ep=1 op_id=1 op=1 completes=1
		20 9 $F:op ep=1 op_id=2 op=0 completes=1
		30 9 $F:op ep=1 op_id=3 op=0 completes=1
		100 9 $F:completion cq=1
		200 9 $F:completion cq=2
		300 9 $F:completion cq=1
	EOF
	is "$(requests)" "SEND:80: RECV:190: SEND:270:"
}

@test "an inject counts with no latency, unless it is refused" {
	trace <<-EOF
		10 9 $F:op ep=1 op_id=1 op=2 form=3
		11 9 $F:op_failed ep=1 op_id=1 op=2 error=11
		20 9 $F:op ep=1 op_id=2 op=2 form=3
		30 9 $F:op ep=1 op_id=3 op=2 form=3
	EOF
	is "$(operations t)" "fabric TSEND 2 0 0;"
	is "$(requests)$(findings t)" "TSEND:-: TSEND:-:"
}

@test "each message into a multi-receive buffer is a request" {
	trace <<-EOF
		10 9 $F:op ep=1 op_id=1 op=1 context=1 flags=0x10000 completes=1
		20 9 $F:completion cq=2 context=1 flags=0x402 length=8
		50 9 $F:completion cq=2 context=1 flags=0x402 length=8
		60 9 $F:completion cq=2 context=1 flags=0x10000
	EOF
	is "$(requests)" "RECV:10: RECV:30:"
}

@test "EAGAIN that never ends is a finding, with what came before it" {
	trace <<-EOF
		10 9 $F:op ep=1 op_id=1 op=5 context=1 completes=1
		1000 9 $F:completion cq=1 context=1
		2000 9 $F:cm_event ep=2 layer=1 type=1
		4000 9 $F:eagain ep=1 op=5 peer=3 count=10 duration_ns=1000000
		5003000 9 $F:eagain ep=1 op=5 peer=3 count=70000 duration_ns=5000000000
	EOF
	is "$(findings t)" "connection_lost/peer_closed;"
	is "$(jq -c '.findings[] | select(.kind == "post_failed") | .cause' said)" '"eagain"'
	says "WRITE to peer 3 got EAGAIN 70000 times"
	says "the last completion came 2.00 ms before the first; a peer shut down 1.00 ms before"
}

@test "EAGAIN while a connection is made is none" {
	trace <<-EOF
		2000000 9 $F:eagain ep=1 op=0 count=9000 duration_ns=1900000000
		2100000 9 $F:eagain ep=1 op=0 count=9900 duration_ns=2000000000 state=1
		2100001 9 $F:op ep=1 op_id=1 op=0 form=3
	EOF
	is "$(findings t)" ""
}

@test "a shutdown is a loss only if it leaves something unsent" {
	start=("5 9 $F:cm_event ep=1 type=0" "10 9 $F:op ep=1 op_id=1 op=1 context=1 completes=1"
		"20 9 $F:op ep=1 op_id=2 op=0 context=2 completes=1" "30 9 $F:cm_event ep=1 type=1"
		"40 9 $F:completion_error cq=2 context=1 error=125")
	printf '%s\n' "${start[@]}" "50 9 $F:completion cq=1 context=2" "60 9 $F:ep_close ep=1" | trace
	is "$(requests)$(findings t)" "SEND:30:"
	rm -r t
	printf '%s\n' "${start[@]}" "50 9 $F:completion_error cq=1 context=2 error=125" | trace
	is "$(requests)" "SEND:30:ECANCELED"
	is "$(findings t)" "connection_lost/peer_closed;"
}

@test "a truncated receive fails alone, and a refused connect is named" {
	trace <<-EOF
		10 9 $F:op ep=1 op_id=1 op=3 context=1 completes=1
		20 9 $F:completion_error cq=2 context=1 error=265
		30 9 $F:cm_event ep=2 type=3 error=111
	EOF
	is "$(requests)" "TRECV:10:ETRUNC"
	findings t
	says connect_rejected
	run -1 grep connection_lost said
}

@test "efa's direct calls count only if they post" {
	ctf.py t <<-EOF
		5 9 efa:send_begin_msg_context msg_ctx=0xa0
		10 9 efa:send_begin_msg_context msg_ctx=0xa0
		12 9 efa:post_send wr_id=0xb0 context=0xa0
		20 9 efa:recv_begin_msg_context msg_ctx=0xa1
		21 9 efa:post_recv wr_id=0xb1 context=0xa1
		40 9 efa:handle_completion wr_id=0xb1 opcode=128
		50 9 efa:handle_tx_completion wr_id=0xb0
	EOF
	is "$(rdmatrace requests --json t | jq -c '[.op, .stages.client_queue, .latency_ns]' | tr -d '\n')" \
		'["RECV",1000,20000]["SEND",2000,40000]'
}

@test "efa_rdm's calls end by context, however many packets they take" {
	ctf.py t <<-EOF
		5 9 efa_rdm:recv_begin_msg_context msg_ctx=0xa0
		10 9 efa_rdm:send_begin_msg_context msg_ctx=0xa0
		11 9 efa_rdm:send_begin_msg_context msg_ctx=0xa0
		12 9 efa:post_send wr_id=0xb0 context=0xa0
		13 9 efa:post_send wr_id=0xb1 context=0xa0
		50 9 efa_rdm:send_end ctx=0xa0 total_len=9000
		60 9 efa_rdm:recv_end ctx=0xa0 total_len=100
	EOF
	is "$(rdmatrace requests --json t | jq -c '[.op, .bytes, .latency_ns]' | tr -d '\n')" \
		'["SEND",9000,40000]["RECV",100,55000]'
}
