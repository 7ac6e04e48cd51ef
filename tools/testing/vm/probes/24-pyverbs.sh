# SPDX-License-Identifier: GPL-2.0
# Python loads libibverbs late, as what an extension module needs, and not into the global scope.

guest() {
	record --verbs "$TOP/tools/testing/probes/pyverbs-sends" 20
}

verify() {
	read_trace
	expect 20 post_send opcode=SEND length=512
	expect 1 mr_reg error=0
	expect_completed verbs SEND 20
	expect_completed verbs RECV 20
	expect_failures
}
