# SPDX-License-Identifier: GPL-2.0
# A CQ overflows.

guest() {
	record_case overflow
}

verify() {
	read_trace
	expect 1 async_event type=CQ_ERR "cq=$(values send_cq qp_create "qp_num=$(printed qp_num)")"
}
