# SPDX-License-Identifier: GPL-2.0
# RDMA reads, one at a time.

guest() {
	record_pair --verbs ib_read_lat -d rxe0 -x 1 -F -n 50 -s 256
}

verify() {
	read_trace
	expect 50 post_send "$CLIENT" opcode=RDMA_READ length=256
	expect 50 poll_cq "$CLIENT" opcode=RDMA_READ length=256

	expect_completed verbs RDMA_READ 50
	expect_failures
}
