# SPDX-License-Identifier: GPL-2.0
# Every form of transfer over verbs;ofi_rxm, each followed down to its work request.

guest() {
	fit_rxm
	record --fabric "$TOP/build/tests/probes/fabric_cases" forms 'verbs;ofi_rxm' "$ADDR"
}

verify() {
	local id

	read_trace
	expect_fabric_output
	for id in $(values op_id op layer=0 'op=(T?SEND|READ|WRITE)'); do
		[ -n "$(matching op_failed "op_id=$id")" ] || expect 1 op_wr "top_op_id=$id"
	done
	id=$(values op_id op layer=0 op=READ length=32 | tail -n1)
	expect 1 post_send opcode=RDMA_READ length=32 "wr_id=$(values wr_id op_wr "top_op_id=$id")"

	expect_completed fabric WRITE 6
	expect_completed fabric READ 3
	expect_completed fabric TSEND 6
}
