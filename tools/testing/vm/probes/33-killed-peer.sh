# SPDX-License-Identifier: GPL-2.0
# The peer is killed: one write fails, and those behind it are flushed.

guest() {
	record_case killed-peer
}

verify() {
	read_trace
	expect 13 post_send device=rxe0 opcode=RDMA_WRITE
	expect 1 qp_state device=rxe0 new_state=RTS remote_gid=192.0.2.2
	expect 5 poll_cq status=SUCCESS
	expect 1 poll_cq status=RETRY_EXC_ERR opcode=UNKNOWN wr_id=0x5
	expect 7 poll_cq status=WR_FLUSH_ERR
	expect 2 process_start
	expect 1 process_exit

	expect_completed verbs RDMA_WRITE 13
	expect_failures connection_lost:completion_error
}
