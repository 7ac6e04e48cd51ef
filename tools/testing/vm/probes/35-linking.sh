# SPDX-License-Identifier: GPL-2.0
# A program bound to IBVERBS_1.0 still runs, one that uses dlvsym() is traced, and one
# that changes its user is not upset by LTTng's threads.

guest() {
	local cases=$TOP/build/tests/probes/verbs_cases

	record --verbs sh -ec "$cases old-abi; $cases dlvsym; setpriv --reuid 1000 true"
}

verify() {
	read_trace
	expect 5 post_send opcode=RDMA_WRITE length=64
	expect 5 poll_cq status=SUCCESS
	expect 1 qp_create max_send_wr=15
	expect 1 qp_destroy
	expect 1 mr_reg dereg_visible=1
	expect 1 mr_dereg

	expect_completed verbs RDMA_WRITE 5
	assert_eq "$(reported 'any(.findings[]; .kind == "mr_leak")')" false "whether a leak is reported"
}
