# SPDX-License-Identifier: GPL-2.0
# ibv_rc_pingpong through the ibv_wr_*() calls.

guest() {
	record_pair --verbs ibv_rc_pingpong -d rxe0 -g 1 -n 50 -s 1000 -r 60 -N
}

verify() {
	read_trace
	expect_pingpong 50 1000
}
