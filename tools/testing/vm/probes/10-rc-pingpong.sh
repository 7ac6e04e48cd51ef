# SPDX-License-Identifier: GPL-2.0
# ibv_rc_pingpong, sleeping on CQ events. It prints its QP numbers, which the events must bear.

guest() {
	record_pair --verbs ibv_rc_pingpong -d rxe0 -g 1 -n 100 -s 1000 -r 120 -l 2 -e
}

qp_of() {
	printf %d "$(sed -nE 's/.*local address:.*QPN (0x[0-9a-f]+).*/\1/p' "$1.log")"
}

verify() {
	read_trace
	expect_pingpong 100 1000
	expect 100 post_send "$CLIENT" "qp_num=$(qp_of client)" "remote_qp_num=$(qp_of server)" sl=2
	expect 100 poll_cq "$SERVER" "qp_num=$(qp_of server)" opcode=RECV length=1000
	expect 120 post_recv "$CLIENT" is_srq=0 length=1000
	assert_eq "$(values new_state qp_state "$CLIENT" | xargs)" 'INIT RTR RTS'
	expect 2 qp_state new_state=RTS remote_gid=192.0.2.1 local_gid=192.0.2.1
	expect 2 qp_create type=RC sq_sig_all=0
	expect 2 qp_destroy
	assert_ge "$(matching cq_wake "$CLIENT" | wc -l)" 100
	expect $(($(matching cq_wake "$CLIENT" | wc -l) + 1)) cq_arm "$CLIENT"
	assert_ge "$(values duration_ns mr_reg "$CLIENT")" 1
}
