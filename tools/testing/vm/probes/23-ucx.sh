# SPDX-License-Identifier: GPL-2.0
# UCX loads libibverbs from a plug-in, with RTLD_LOCAL.

guest() {
	export UCX_RC_VERBS_RX_QUEUE_LEN=128 UCX_IB_GID_INDEX=1
	record_pair --verbs ucx_perftest -t am_lat -x rc_verbs -d rxe0:1 -n 50 -w 0 -s 24
}

verify() {
	read_trace
	# A message is its 24 bytes and one of header.
	expect 50 post_send "$CLIENT" opcode=SEND length=25
	expect 50 poll_cq "$SERVER" opcode=RECV length=25
}
