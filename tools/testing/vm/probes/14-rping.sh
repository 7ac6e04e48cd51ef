# SPDX-License-Identifier: GPL-2.0
# librdmacm opens the device, and another thread polls.

guest() {
	record --verbs "$TOP/tools/testing/probes/pair" rping -s -a "$ADDR" -C 20 -- rping -c -a "$ADDR" -C 20
}

verify() {
	read_trace
	expect 40 post_send "$CLIENT" opcode=SEND
	expect 41 post_recv "$CLIENT"
	expect 20 post_send "$SERVER" opcode=RDMA_READ
	expect 20 post_send "$SERVER" opcode=RDMA_WRITE
	expect 20 poll_cq "$SERVER" opcode=RDMA_READ length=64
	expect 4 mr_reg "$CLIENT"
	expect 4 mr_dereg "$CLIENT"
	# The server reads from a region that the client registered.
	expect 1 mr_reg "$CLIENT" "rkey=$(values rkey post_send opcode=RDMA_READ | sort -u)" \
		"addr=$(values remote_addr post_send opcode=RDMA_READ | sort -u)"

	expect_completed verbs SEND 80
	expect_completed verbs RDMA_READ 20
	expect_failures
}
