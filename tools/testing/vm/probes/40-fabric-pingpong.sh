# SPDX-License-Identifier: GPL-2.0
# fi_pingpong over the verbs provider, which frees its own dispatch table at close.

guest() {
	fit_rxm
	record_pair --fabric fi_pingpong -p verbs -e msg -I 50 -S 1024
}

verify() {
	local side

	read_trace
	for side in "$SERVER" "$CLIENT"; do
		expect 50 op "$side" op=SEND length=1024
		expect 51 op "$side" op=SEND
		expect 102 completion "$side"
		# Every work request belongs to an operation.
		assert_eq "$(values wr_id op_wr "$side")" "$(values wr_id 'post_send|post_recv' "$side")"
		assert_eq "$(values op_id op_wr "$side")" "$(values op_id op "$side")"
		expect 1 ep_close "$side"
	done

	expect_completed fabric SEND 102
	expect_completed fabric RECV 102
	expect_failures
}
