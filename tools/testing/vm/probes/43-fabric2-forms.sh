# SPDX-License-Identifier: GPL-2.0
# Every form of transfer on libfabric 2.x over verbs, with the newer rdma-core that it brings.

guest() {
	local folder=$TOP/build/libfabric2/lib

	[ -e "$folder/libfabric.so.1" ] || skip "make found no libfabric 2.x: it needs micromamba"
	fit_rxm
	record --fabric env LD_LIBRARY_PATH="$folder" RDMAV_DRIVERS="$folder/libibverbs/librxe" \
		"$TOP/build/tests/probes/fabric_cases" forms 'verbs;ofi_rxm' "$ADDR"
}

verify() {
	read_trace
	expect_fabric_output
	expect 3 post_send opcode=RDMA_READ
	assert_eq "$(values wr_id post_send opcode=RDMA_READ)" \
		"$(values wr_id op_wr "top_op_id=($(values op_id op layer=0 op=READ | paste -sd'|'))")"
}
