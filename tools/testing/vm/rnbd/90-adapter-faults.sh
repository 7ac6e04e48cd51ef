# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What adapters do and soft-RoCE does not: QP events, refused posts, failed registrations.

# inject client|server FAULT: aim at the connection that CPU 0 uses, whose cid is 1.
inject() {
	local device=rxe0 qp

	[ "$1" = server ] || device=rxe1
	qp=$(rdma resource show qp | awk -v link=$device/1 '$2 == link && / type RC / { print $4 }' |
		sort -n | sed -n 2p)
	echo "$device $qp $2" >/sys/module/rdma_faults/parameters/inject
}

read_block() {
	taskset 1 dd if=/dev/rnbd0 of=/dev/null bs=4k skip=9 count=1 iflag=direct
}

no_queue_pairs() {
	! rdma resource show qp | grep -q ' type RC '
}

# begin NAME: each fault gets a session of its own.
begin() {
	mark between
	[ ! -e /sys/block/rnbd0 ] || rnbd_detach rnbd0
	wait_for 120 no_queue_pairs
	rnbd_attach "$1" /dev/dm-0 "path=ip:$PEER,ip:$ADDR"
	mark "$1"
}

guest() {
	fresh_modules "$MODULES"
	dm_disk '0 1024 linear /dev/ram0 0'
	start_trace

	begin qp-events
	inject client fatal
	inject server fatal
	wait_for 60 traced rtrs_clt_con_error
	wait_for 60 traced rtrs_srv_con_error

	begin client-post
	inject client refuse
	read_block

	begin server-post
	inject server refuse
	refute read_block

	begin response
	dm_suspend
	read_block &
	wait_for 60 eval "sed -n '/mark_write: response/,\$p' $TRACING/trace | grep -q rnbd_srv_io_submit"
	inject server refuse
	dm_resume
	refute wait $!

	begin withheld
	rnbd_signal Y
	inject client withhold
	read_block
	inject server withhold
	read_block
	read_block

	begin bad-key
	inject client bad-key
	refute read_block
	save_trace
	rnbd_rmmod
}

verify() {
	local side

	phase qp-events
	for side in clt srv; do
		assert_event "rtrs_${side}_qp_event cid=1 event=QP_FATAL" 1
		assert_event "rtrs_${side}_con_error cid=1 status=WR_FLUSH_ERR" 1
	done

	phase client-post
	assert_event 'rtrs_clt_post_failed buf=0 error=-12' 1
	assert_event 'rnbd_clt_io_failed buf=0 sector=72 error=-12' 1
	assert_event 'rnbd_clt_io_submit sector=72' 2
	assert_event 'rnbd_clt_io_done sector=72 error=0' 1

	phase server-post
	assert_event 'rtrs_srv_drop buf=0 reason=POST_FAILED value=-12' 1
	assert_event 'rtrs_srv_path_stop state=CONNECTED reason=POST_FAILED error=-12' 1
	assert_event rnbd_srv_io_submit 0

	phase response
	assert_event 'rnbd_srv_io_done error=0' 1
	assert_event 'rtrs_srv_drop buf=0 reason=RESPONSE_FAILED value=-12' 1
	assert_event 'rtrs_srv_path_stop state=CONNECTED reason=POST_FAILED error=-12' 1

	phase withheld
	assert_eq "$(check_requests "$TRACE" | count '^READ 72 4096 0 0 1$' -)" 3 reads
	assert_event rtrs_clt_reg_done 0
	assert_event 'rtrs_clt_reg_skipped buf=0' 2
	assert_event 'rtrs_srv_reg_skipped buf=0'

	phase bad-key
	assert_event "rtrs_clt_reg_done mr=$(field mr rtrs_clt_reg) status=[A-Z_]+_ERR" 1
	assert_event "rtrs_clt_path_stop state=CONNECTED reason=COMPLETION status=$(field status rtrs_clt_reg_done)" 1
	assert_event 'rnbd_clt_io_done error=-103' 1
}
