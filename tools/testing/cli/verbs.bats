#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Joining libibverbs events, on traces written from a script with known answers.

load ../input/common

V=rdmatrace_verbs
QP="device=rxe0 qp_num=17"

# trace [FIELD=VALUE...]: process 9 makes QP 17, and then does what standard input says.
trace() {
	{
		echo "1 9 rdmatrace_probe:process_start name=app"
		echo "2 9 $V:qp_create $QP type=2 send_cq=1 recv_cq=1 max_send_wr=4 max_recv_wr=4" \
			"max_send_sge=2 max_recv_sge=1 $*"
		echo "3 9 $V:qp_state $QP old_state=2 new_state=3 local_gid=192.0.2.1 remote_gid=192.0.2.2"
		cat
	} | ctf.py t
}

@test "a completion ends the oldest signalled request with its id, and the unsignalled before it" {
	trace <<-EOF
		10 9 $V:post_send $QP opcode=0 length=100
		20 9 $V:post_send $QP opcode=4 flags=2 length=200
		30 9 $V:post_send $QP opcode=2 flags=2 length=300
		40 9 $V:post_send $QP opcode=2
		100 9 $V:poll_cq $QP opcode=2
		200 9 $V:poll_cq $QP opcode=0
	EOF
	is "$(requests)" "RDMA_WRITE:90: RDMA_READ:80: SEND:170: SEND:-:"
	is "$(rdmatrace requests --json t | jq -r 'select(.flags | index("upper_bound")).op')" RDMA_WRITE
	rdmatrace report --json t >report.json
	is "$(jq -c '.connections[] | [.in_flight_peak, .credits]' report.json)" "[4,4]"
	is "$(jq '[.operations[].bytes] | add' report.json)" 600
	grep -q 192.0.2.2 report.json
}

@test "sq_sig_all signals every request" {
	trace sq_sig_all=1 <<-EOF
		10 9 $V:post_send $QP opcode=2
		20 9 $V:post_send $QP opcode=2
		100 9 $V:poll_cq $QP
		200 9 $V:poll_cq $QP
	EOF
	is "$(requests)" "SEND:90: SEND:180:"
}

@test "equal QP numbers of other devices and processes are apart" {
	trace <<-EOF
		10 9 $V:post_send $QP opcode=2 flags=2
		20 9 $V:post_send device=rxe1 qp_num=17 opcode=0 flags=2
		30 8 $V:post_send $QP opcode=4 flags=2
		100 8 $V:poll_cq $QP opcode=2
		200 9 $V:poll_cq device=rxe1 qp_num=17 opcode=1
		300 9 $V:poll_cq $QP
	EOF
	is "$(requests)" "RDMA_READ:70: RDMA_WRITE:180: SEND:290:"
}

@test "receives come from the shared queue, and those left at the end are no trouble" {
	trace srq=5 <<-EOF
		10 9 $V:post_recv device=rxe0 queue_num=5 is_srq=1 wr_id=1
		20 9 $V:post_recv device=rxe0 queue_num=5 is_srq=1 wr_id=2
		100 9 $V:poll_cq $QP opcode=128 wr_id=2 length=64
		90000000 9 $V:qp_destroy $QP
		90000001 9 rdmatrace_probe:process_exit
	EOF
	is "$(requests)" "RECV:80:"
	is "$(findings t)" ""
}

@test "the first error is the cause, and the flushes follow from it" {
	trace <<-EOF
		10 9 $V:post_recv device=rxe0 queue_num=17 wr_id=7
		20 9 $V:post_send $QP opcode=0 wr_id=1
		30 9 $V:post_send $QP opcode=0 wr_id=2
		40 9 $V:post_send $QP opcode=0 wr_id=3 flags=2
		100 9 $V:poll_cq $QP cq=1 opcode=255 wr_id=2 status=12
		101 9 $V:poll_cq $QP cq=1 opcode=255 wr_id=3 status=5
		102 9 $V:poll_cq $QP cq=1 opcode=255 wr_id=7 status=5
	EOF
	is "$(requests)" \
		"RDMA_WRITE:80: RDMA_WRITE:70:RETRY_EXC_ERR RDMA_WRITE:61:WR_FLUSH_ERR RECV:92:WR_FLUSH_ERR"
	is "$(findings t)" "connection_lost/completion_error;"
	says "RETRY_EXC_ERR on RDMA_WRITE with wr_id 0x2"
}

@test "flushes alone have no known cause, unless the program asked for them" {
	post="10 9 $V:post_recv device=rxe0 queue_num=17" flush="30 9 $V:poll_cq $QP opcode=255 status=5"
	printf '%s\n' "$post" "$flush" | trace
	is "$(findings t)" "connection_lost/unknown;"
	rm -r t
	printf '%s\n' "$post" "20 9 $V:qp_state $QP old_state=3 new_state=6" "$flush" | trace
	is "$(findings t)$(requests)" ""
}

@test "what a CQ still holds of a destroyed QP is no trouble" {
	trace <<-EOF
		10 9 $V:post_recv device=rxe0 queue_num=17
		20 9 $V:qp_destroy $QP
		30 9 $V:poll_cq $QP opcode=255 status=5
	EOF
	is "$(findings t)$(requests)" ""
}

@test "an asynchronous event is a cause" {
	trace <<-EOF
		10 9 $V:post_recv device=rxe0 queue_num=17
		20 9 $V:async_event device=rxe0 type=8
	EOF
	is "$(findings t)" "connection_lost/device_removed;"
}

@test "a full send queue is shown with its occupancy, and what was refused is not a request" {
	trace <<-EOF
		10 9 $V:post_send $QP opcode=2 flags=2
		$(for i in 1 2 3 4 5; do echo "2$i 9 $V:post_send $QP opcode=2"; done)
		30 9 $V:post_failed device=rxe0 queue_num=17 unposted=2 num_sge=1 error=12
	EOF
	is "$(findings t)" "post_failed/queue_full;"
	says "held 4 of 4 requests, the last 3 unsignalled"
	is "$(operations t)" "verbs SEND 0 4 0;"
	is "$(rdmatrace report --json t | jq '.connections[].in_flight_peak')" 4
}

@test "a refusal takes back the posts of its own thread, and names too many SGEs" {
	trace <<-EOF
		10 9/1 $V:post_send $QP opcode=0 flags=2 num_sge=3
		11 9/2 $V:post_send $QP opcode=2 flags=2
		12 9/1 $V:post_failed device=rxe0 queue_num=17 unposted=1 num_sge=3 error=12
		20 9/2 $V:poll_cq $QP
	EOF
	is "$(requests)" "SEND:9:"
	is "$(findings t)" "post_failed/too_many_sges;"
}

@test "only an MR that its process could have been seen to free is a leak" {
	trace <<-EOF
		10 9 $V:mr_reg mr=1 length=4096 dereg_visible=1
		11 9 $V:mr_reg mr=2 length=8192 dereg_visible=1
		12 9 $V:mr_reg mr=3 length=1
		13 8 $V:mr_reg mr=4 length=1 dereg_visible=1
		20 9 rdmatrace_probe:process_exit
		21 9 $V:mr_dereg mr=1
	EOF
	findings t
	is "$(jq -c '[.findings[].kind]' said)" '["mr_leak"]'
	says "app (pid 9) exited with 1 MR of 8"
}

@test "no request is paired across lost events" {
	trace <<-EOF
		10 9 $V:post_send $QP opcode=2 flags=2
		500 lost 3
		600 9 $V:poll_cq $QP
		700 9 $V:post_send $QP opcode=2 flags=2
		710 9 $V:poll_cq $QP
	EOF
	is "$(requests)" "SEND:-: SEND:10:"
	is "$(rdmatrace report --json t | jq -c .loss)" '{"gaps":1,"events":3}'
}

@test "efa's events complete in any order, on the local QP" {
	for efa in rdma_core_efa: efa:data_path_direct_; do
		rm -rf t
		ctf.py t <<-EOF
			5 9 rdma_core_efa:post_recv dev_name=efa0 wr_id=3 qp_num=1
			10 9 ${efa}post_send dev_name=efa0 wr_id=1 op_type=1 src_qp_num=1 dst_qp_num=2 length=8
			20 9 ${efa}post_send dev_name=efa0 wr_id=2 op_type=2 src_qp_num=1 dst_qp_num=2 length=8
			30 9 ${efa}process_completion dev_name=efa0 wr_id=2 opcode=1 src_qp_num=1 dst_qp_num=0xffffffff
			40 9 ${efa}process_completion dev_name=efa0 wr_id=3 opcode=128 src_qp_num=2 dst_qp_num=1 length=64
			50 9 ${efa}process_completion dev_name=efa0 wr_id=1 opcode=2 status=10 src_qp_num=1
		EOF
		is "$(requests)" "RDMA_WRITE:10: RECV:35: RDMA_READ:40:REM_ACCESS_ERR"
		is "$(rdmatrace report --json t | jq -c '[.connections[].state]')" '["up"]'
	done
}

@test "hns's requests are named by their completions, whichever opcodes it logs" {
	hns=rdma_core_hns at="dev_name=hns_0 lqpn=8"
	ctf.py t <<-EOF
		5 9 $hns:post_recv dev_name=hns_0 wr_id=3 rqn=2 is_srq=1
		10 9 $hns:post_send $at wr_id=1 opcode=3 msg_len=8
		20 9 $hns:post_send $at wr_id=1 opcode=3 msg_len=8 send_flags=2
		30 9 $hns:poll_cq $at wr_id=1 opcode=1
		40 9 $hns:poll_cq $at wr_id=3 opcode=128 byte_len=64
		50 9 $hns:post_send dev_name=hns_0 lqpn=9 wr_id=4 opcode=2
		60 9 $hns:poll_cq dev_name=hns_0 lqpn=9 wr_id=4
	EOF
	is "$(requests)" "RDMA_WRITE:20: RDMA_WRITE:10: RECV:35: SEND:10:"
}

@test "a provider's events do not count what the probes saw a second time" {
	trace <<-EOF
		10 9 $V:post_send $QP opcode=2 flags=2
		11 9 rdma_core_hns:post_send dev_name=rxe0 lqpn=17 opcode=2 send_flags=2
		19 9 rdma_core_hns:poll_cq dev_name=rxe0 lqpn=17
		20 9 $V:poll_cq $QP
	EOF
	is "$(requests)" "SEND:10:"
}

@test "mlx5's own event makes no request, and the report points to the probes" {
	echo "1 9 rdma_core_mlx5:post_send dev=mlx5_0 src_qp_num=1 opcode=send bytes=1" | ctf.py t
	is "$(requests)" ""
	rdmatrace report t >said
	says "record --verbs"
}
