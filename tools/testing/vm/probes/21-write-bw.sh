# SPDX-License-Identifier: GPL-2.0
# RDMA writes, of which the target sees nothing.

guest() {
	record_pair --verbs ib_write_bw -d rxe0 -x 1 -F -n 200 -s 512 -Q 100 --tclass 32
}

verify() {
	read_trace
	expect 200 post_send "$CLIENT" opcode=RDMA_WRITE length=512 traffic_class=32 \
		"rkey=$(values rkey mr_reg "$SERVER")"
	expect 2 poll_cq "$CLIENT"
	expect 0 'post_send|poll_cq' "$SERVER"

	expect_completed verbs RDMA_WRITE 200
	expect_failures
}
