# SPDX-License-Identifier: GPL-2.0
# After its peer is killed, verbs;ofi_rxm answers every RMA call with EAGAIN.

guest() {
	fit_rxm
	record --fabric "$TOP/build/tests/probes/fabric_cases" dead-peer 'verbs;ofi_rxm' "$ADDR"
}

verify() {
	read_trace
	expect_endless_eagain
	assert_grep 'cm_event .*layer=1 type=SHUTDOWN' events
}
