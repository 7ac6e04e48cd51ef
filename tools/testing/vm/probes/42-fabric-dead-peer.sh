# SPDX-License-Identifier: GPL-2.0
# After its peer is killed, verbs;ofi_rxm answers every RMA call with EAGAIN.

guest() {
	fit_rxm
	# Each attempt to reconnect posts this many receives.
	export FI_OFI_RXM_MSG_RX_SIZE=4
	record --fabric "$TOP/build/tests/probes/fabric_cases" dead-peer 'verbs;ofi_rxm' "$ADDR"
}

verify() {
	read_trace
	expect_endless_eagain
	assert_grep 'cm_event .*layer=1 type=SHUTDOWN' events

	assert_eq "$(reported '[.findings[] | select(.kind == "post_failed") | .cause]')" '["eagain"]'
	assert_eq "$(reported 'any(.findings[]; .kind == "connection_lost")')" true "whether a loss is reported"
}
