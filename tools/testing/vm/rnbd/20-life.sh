# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A session from map to unmap, with all that an administrator can do to it in between.

guest() {
	local client

	fresh_modules "$MODULES"
	start_trace
	mark map
	rnbd_attach life /dev/ram0 "path=ip:$PEER,ip:$ADDR"
	rnbd_attach life /dev/ram1 access_mode=ro
	cat /sys/block/rnbd1/dev >rnbd1.dev
	rdma resource show mr >mrs
	client=$(rnbd_path client life)
	mark replay
	replay
	mark resize
	echo 8192 >/sys/block/rnbd0/rnbd/resize

	mark disconnect
	echo 1 >"$client/disconnect"
	refute dd if=/dev/rnbd0 of=/dev/null bs=4k skip=3 count=1 iflag=direct
	wait_for 60 traced rnbd_srv_sess_close
	wait_for 60 traced rtrs_srv_path_close
	mark reconnect
	echo 1 >"$client/reconnect"
	wait_for 60 grep -q open /sys/block/rnbd0/rnbd/state
	wait_for 60 grep -q open /sys/block/rnbd1/rnbd/state

	mark force-close
	echo 1 >/sys/class/rnbd-server/ctl/devices/ram1/sessions/life/force_close
	refute dd if=/dev/rnbd1 of=/dev/null bs=4k skip=5 count=1 iflag=direct
	mark unmap
	rnbd_detach rnbd1
	rnbd_detach rnbd0
	wait_for 60 rnbd_server_idle
	wait_for 60 eval "[ \$(grep -c rtrs_srv_path_close $TRACING/trace) = 2 ]"
	replay
	save_trace
}

verify() {
	local sess path side ends major minor

	sess=sess=$(field sess rnbd_clt_sess_open)
	path=path=$(field path rtrs_clt_path_open)
	ends="client=192.0.2.2:[1-9][0-9]* server=192.0.2.1:1234"
	IFS=: read -r major minor <rnbd1.dev

	phase map
	assert_event "rtrs_clt_path_connect $sess $path state=CONNECTING attempt=1 server=192.0.2.1:1234" 1
	assert_event "rtrs_srv_path_connect $sess $path state=CONNECTING attempt=1 $ends" 1
	for side in clt srv; do
		assert_event "rtrs_${side}_cm_event $sess $path cm_event=ESTABLISHED" 3
		assert_event "rtrs_${side}_path_state $path state=CONNECTED old_state=CONNECTING" 1
	done
	assert_eq "$(field client rtrs_clt_path_open)" "$(field client rtrs_srv_path_open)" 'the address'
	assert_grep "dev rxe1 mrn $(field mr 'rtrs_clt_mr_create index=31') " mrs
	assert_grep "dev rxe0 mrn $(field mr 'rtrs_srv_mr_create index=31') " mrs
	check_requests "$TRACE" | grep -v READ | cut -d' ' -f1 | xargs >messages
	assert_eq "$(<messages)" 'SESS_INFO OPEN OPEN'
	assert_grep 'create_sess: sessname: life qdepth: 32$' "$TRACE"
	assert_grep 'process_msg_sess_info: Session life using proto-ver 2 \(clt-ver: 2, srv-ver: 2\)$' "$TRACE"
	assert_grep "process_msg_open: Open message received: session='life' path='/dev/ram1' access_mode=RO$" "$TRACE"

	# A recording that starts late is told the same as one that saw it happen.
	assert_eq "$(count replay=1 trace.txt)" 8 'events replayed, with none after the unmap'
	for replay in map:0 replay:1; do
		phase "${replay%:*}"
		set -- "$sess replay=${replay#*:}"
		assert_event "rtrs_clt_path_open $1 $path state=CONNECTED connections=3 queue_depth=32 buf_size=131072 $ends port=1 device=rxe1 sessname=life" 1
		assert_event "rtrs_srv_path_open $1 $path state=CONNECTED connections=3 queue_depth=32 buf_size=131072 $ends port=1 device=rxe0 sessname=life" 1
		assert_event "rnbd_clt_sess_open $1 queue_depth=32 max_io_size=126976 version=2 sessname=life" 1
		assert_event "rnbd_srv_sess_open $1 queue_depth=32 sessname=life" 1
		assert_event "rnbd_clt_dev_map $1 dev_id=0 sectors=32768 access=RW disk=rnbd0 sessname=life pathname=/dev/ram0" 1
		assert_event "rnbd_clt_dev_map $1 dev_id=1 major=$major minor=$minor access=RO disk=rnbd1" 1
		assert_event "rnbd_srv_dev_open $1 dev_id=1 error=0 major=1 minor=1 sectors=32768 access=RO disk=ram1 pathname=/dev/ram1" 1
	done

	phase resize
	assert_event 'rnbd_clt_dev_resize disk=rnbd0 sectors=8192' 1

	phase disconnect
	assert_event "rtrs_clt_path_stop $path state=CONNECTED reason=USER" 1
	assert_event "rtrs_srv_path_stop $path state=CONNECTED reason=CM_EVENT cm_event=DISCONNECTED"
	assert_event 'rtrs_clt_path_state state=CLOSED old_state=CLOSING' 1
	assert_event 'rtrs_srv_path_state state=CLOSED old_state=CLOSING' 1
	assert_event "rnbd_clt_link_down $sess sessname=life" 1
	assert_event 'rnbd_clt_io_offline op=READ sector=24 bytes=4096' 1
	assert_event 'rnbd_srv_dev_close forced=0' 2
	assert_event "rnbd_srv_sess_close $sess" 1

	phase reconnect
	assert_event 'rtrs_clt_path_stop state=CLOSED reason=USER_RECONNECT' 1
	assert_event "rtrs_srv_path_open $sess $path attempt=2" 1
	assert_event "rnbd_clt_link_up $sess" 1
	assert_event 'rnbd_clt_dev_resize disk=rnbd0 sectors=32768' 1
	assert_event rnbd_clt_dev_remap 2

	phase force-close
	assert_event 'rnbd_srv_dev_close forced=1 pathname=/dev/ram1' 1
	assert_eq "$(check_requests "$TRACE")" 'READ 40 4096 0 -107 1'
	assert_event 'rnbd_srv_io_reject sector=40 error=-107' 1

	phase unmap
	assert_event rnbd_clt_dev_unmap 2
	assert_event 'rnbd_srv_msg type=CLOSE' 2
	assert_grep "process_msg_close: Close message received: session='life' device id='$(field dev_id 'rnbd_clt_dev_unmap disk=rnbd0')'$" "$TRACE"
	assert_event 'rnbd_srv_dev_close forced=0 pathname=/dev/ram0' 1
	assert_event 'rtrs_clt_path_stop state=CONNECTED reason=SESSION_CLOSE' 1
	assert_event "rtrs_clt_path_close $path" 1
	assert_event "rnbd_clt_sess_close $sess" 1
	assert_event "rnbd_srv_sess_close $sess" 1
	assert_grep 'destroy_sess: sessname: life qdepth: 32$' "$TRACE"

	# Nothing failed, so nothing may say so.
	refute_grep '_con_error:|_drop:|reason=COMPLETION' trace.txt
}
