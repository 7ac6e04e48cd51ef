# SPDX-License-Identifier: GPL-2.0
# Too many SGEs in the middle of a list, a refused MR and a leaked one.

guest() {
	record_case mistakes
}

verify() {
	read_trace
	expect 3 post_send
	expect 1 post_failed wr_id=0x2 num_sge=100 length=0 unposted=2 "error=$(printed error)"
	expect 1 poll_cq wr_id=0x1
	expect 1 mr_reg mr=0x0 length=64 "error=$(printed mr_error)"
	expect 2 mr_reg error=0 dereg_visible=1
	expect 1 mr_dereg length=4096

	expect_completed verbs RDMA_WRITE 1
	expect_failures post_failed:too_many_sges
}
