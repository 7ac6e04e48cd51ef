# SPDX-License-Identifier: GPL-2.0
# A send queue that is full.

guest() {
	record_case full-queue
}

verify() {
	local posted

	read_trace
	posted=$(printed posted)
	expect 1 qp_create "qp_num=$(printed qp_num)" "max_send_wr=$posted"
	expect $((posted + 1)) post_send
	expect 1 post_failed queue=SEND unposted=1 "error=$(printed error)"
	expect "$posted" poll_cq opcode=SEND

	expect_completed verbs SEND "$posted"
	expect_failures post_failed:queue_full
}
