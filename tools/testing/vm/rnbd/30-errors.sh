# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Maps that fail, a backing device that fails, and requests that wait for a permit.

guest() {
	fresh_modules "$MODULES"
	dm_disk '0 1024 linear /dev/ram0 0' '1024 1024 error'
	start_trace
	mark missing
	refute rnbd_attach missing /dev/nothing
	wait_for 60 traced rtrs_srv_path_close
	mark no-listener
	refute rnbd_attach closed /dev/ram0 "dest_port=4321 path=ip:$ADDR"

	mark map
	rnbd_attach bad /dev/dm-0
	mark same-path
	refute eval "echo ip:$ADDR >/sys/class/rtrs-client/bad/add_path"
	mark bad-disk
	dd if=/dev/rnbd0 of=/dev/null bs=4k skip=1 count=1 iflag=direct
	refute dd if=/dev/rnbd0 of=/dev/null bs=4k skip=200 count=1 iflag=direct
	refute dd if=/dev/zero of=/dev/rnbd0 bs=8k seek=101 count=1 oflag=direct

	# Each CPU's queue has as many tags as the session has permits.
	mark permits
	dm_suspend
	run_fio crowd --rw=randread --size=256k --iodepth=32 --numjobs=2 --cpus_allowed=0-1 \
		--cpus_allowed_policy=split &
	wait_for 120 traced rnbd_clt_io_wait
	dm_resume
	wait $!
	save_trace

	# Removing a module empties every buffer that has had its events.
	mkdir "$TRACING/instances/unload"
	TRACING+=/instances/unload
	echo rtrs_clt_path_stop rtrs_srv_path_stop >"$TRACING/set_event"
	rmmod rnbd_server
	wait_for 60 traced rtrs_clt_path_stop
	save_trace unload.txt
	rmdir "$TRACING"
	rnbd_rmmod
}

verify() {
	local sector

	phase missing
	assert_event 'rnbd_srv_dev_open error=-2 disk= pathname=/dev/nothing' 1
	assert_eq "$(check_requests "$TRACE" | tail -1)" 'OPEN 0 0 0 -2 1'
	assert_event 'rnbd_clt_map_failed error=-2 sessname=missing pathname=/dev/nothing' 1
	assert_event rnbd_srv_dev_close 0
	assert_event rnbd_srv_sess_close 1

	phase no-listener
	assert_event 'rtrs_clt_con_rejected cid=0 error=0 cm_status=8 reject=invalid_service_ID' 1
	assert_event 'rtrs_clt_path_stop state=CONNECTING reason=CM_EVENT cm_event=REJECTED' 1
	assert_event 'rtrs_clt_connect_failed step=CONNECT error=-104' 1
	assert_event 'rtrs_clt_path_stop reason=CONNECT_FAILED error=-104' 1
	assert_event rtrs_clt_path_close 1
	assert_event rnbd_clt_sess_close 0

	phase same-path
	assert_event 'rtrs_clt_con_rejected error=-17 cm_status=28' 1
	assert_event "rtrs_srv_con_reject path=$(field path rtrs_clt_con_rejected) reason=ADDR_IN_USE error=-17 state=NONE" 1

	phase bad-disk
	assert_eq "$(check_requests "$TRACE" | xargs)" \
		'READ 8 4096 0 0 1 READ 1600 4096 0 -5 1 WRITE 1616 8192 0 -5 1'

	phase permits
	check_requests "$TRACE" >requests
	sector=$(field sector rnbd_clt_io_wait)
	assert_grep "^READ $sector " requests
	assert_eq "$(sed '/rnbd_clt_io_wait/q' "$TRACE" | count rnbd_clt_io_done -)" 0 'early completions'
	assert_event 'rnbd_clt_io_submit buf=31'

	TRACE=unload.txt
	assert_event 'rtrs_srv_path_stop state=CONNECTED reason=SESSION_CLOSE' 1
	assert_event 'rtrs_clt_path_stop state=CONNECTED reason=CM_EVENT cm_event=DISCONNECTED'
}
