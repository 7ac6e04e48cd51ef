# SPDX-License-Identifier: GPL-2.0
# Batches of ibv_wr_*() calls, and an extended CQ that was asked for no fields.

guest() {
	record_case extended
}

verify() {
	local qp target

	read_trace
	qp=qp_num=$(printed qp_num)
	target=$(printf 'remote_addr=0x%X rkey=%s' $(($(printed buffer) + 1024)) "$(printed rkey)")
	expect 40 post_send "$qp" "remote_qp_num=$(printed peer_num)" sl=3 traffic_class=40
	expect 10 post_send opcode=RDMA_WRITE length=100 flags=0x0 "$target"
	expect 10 post_send opcode=RDMA_READ length=200 flags=0x0 "$target"
	expect 10 post_send opcode=ATOMIC_FETCH_AND_ADD length=8 flags=0x0 "$target"
	expect 10 post_send opcode=SEND length=30 num_sge=2 flags=0x2
	assert_eq "$(values wr_id poll_cq "$qp")" "$(values wr_id post_send opcode=SEND)"
	expect 10 poll_cq "qp_num=$(printed peer_num)" opcode=RECV 'wr_id=0x100[0-9]' 'length=[1-9][0-9]'
	assert_eq "$(total empty_polls poll_cq)" "$(printed empty_polls)" "the number of empty polls"

	expect_completed verbs RDMA_WRITE 10
	expect_completed verbs SEND 10
	expect_failures
}
