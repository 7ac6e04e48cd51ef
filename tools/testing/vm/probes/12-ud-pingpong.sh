# SPDX-License-Identifier: GPL-2.0
# Datagrams: the remote QP and service level come from each request and its address handle.

guest() {
	record_pair --verbs ibv_ud_pingpong -d rxe0 -g 1 -n 50 -s 500 -r 60 -l 5
}

verify() {
	local server_qp

	read_trace
	expect_pingpong 50 500
	server_qp=$(values qp_num qp_create "$SERVER" type=UD)
	expect 50 post_send "$CLIENT" "remote_qp_num=$server_qp" sl=5
	expect 50 poll_cq "$CLIENT" opcode=RECV "src_qp=$server_qp" length=540
}
