# SPDX-License-Identifier: GPL-2.0
# perftest signals one send in a hundred.

guest() {
	record_pair --verbs ib_send_bw -d rxe0 -x 1 -F -n 200 -s 512 -Q 100
}

verify() {
	read_trace
	expect 200 post_send "$CLIENT" opcode=SEND length=512
	expect 2 post_send "$CLIENT" flags=0x2
	expect 2 poll_cq "$CLIENT"
	expect 200 post_recv "$SERVER"
	expect 200 poll_cq "$SERVER" opcode=RECV length=512

	expect_completed verbs SEND 200
	expect_completed verbs RECV 200
	expect_failures
}
