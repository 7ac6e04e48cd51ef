# SPDX-License-Identifier: GPL-2.0
# A shared receive queue. With several QPs the program may send more than it was asked to.

guest() {
	record_pair --verbs ibv_srq_pingpong -d rxe0 -g 1 -n 48 -s 1000 -r 60 -q 1
}

verify() {
	read_trace
	expect_pingpong 48 1000
	expect 2 srq_create srq=1
	expect 2 qp_create srq=1
	expect 60 post_recv "$CLIENT" is_srq=1 queue_num=1
	expect 2 srq_destroy
}
