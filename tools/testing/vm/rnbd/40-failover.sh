# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# One of two paths is cut under verified I/O. Then the other goes, with I/O in flight.

guest() {
	local local_path

	fresh_modules "$MODULES"
	dm_disk '0 32768 linear /dev/ram0 0'
	start_trace
	mark map
	rnbd_attach_two_paths two /dev/dm-0
	local_path=$(rnbd_path client two "$RNBD_LOCAL")

	# Requests wait in the suspended device, so the cut finds some on either path.
	mark cut
	dm_suspend
	run_fio verified --rw=randwrite --bs=16k --size=2m --iodepth=8 --verify=crc32c &
	wait_for 120 eval "[ \$(grep -c 'rnbd_srv_io_submit.* op=WRITE' $TRACING/trace) -ge 4 ]"
	rnbd_wire_loss 100
	dm_resume
	wait $!
	cat "$local_path/stats/rdma" >rdma-stats
	rnbd_wire_loss 0

	mark last-path
	dm_suspend
	dd if=/dev/rnbd0 of=/dev/null bs=4k skip=777 count=1 iflag=direct &
	wait_for 60 traced 'rnbd_srv_io_submit.* sector=6216 '
	echo 0 >/sys/class/rtrs-client/two/max_reconnect_attempts
	echo 1 >"$(rnbd_path server two "$RNBD_LOCAL")/disconnect"
	refute wait $!
	dm_resume
	wait_for 60 traced 'rtrs_srv_drop.* reason=RESPONSE_PATH_STATE'
	mark limit
	refute eval "echo 1 >$local_path/reconnect"
	wait_for 120 traced reason=RECONNECT_LIMIT
	mark remove
	echo 1 >"$local_path/remove_path"
	save_trace
	rnbd_rmmod
}

verify() {
	local cut kept stats

	cut=$(field path 'rtrs_clt_path_open server=192.0.2.1:1234')
	kept=$(field path 'rtrs_clt_path_open server=192.0.2.3:1234')

	phase cut
	check_requests --cut "$cut" "$TRACE" >requests
	assert_eq "$(awk '$5 != 0' requests)" '' 'failed requests'
	assert_eq "$(total WRITE BYTES) $(total READ BYTES)" '2097152 2097152' 'bytes written and read'
	read -ra stats <rdma-stats
	assert_ge "${stats[5]}" 1 "the driver's count of failovers"
	assert_event "rtrs_clt_failover path=$cut new_path=$kept" "${stats[5]}"
	assert_eq "$(awk '$6 == 2' requests | wc -l)" "${stats[5]}" 'requests that were sent twice'
	# Soft-RoCE either fails the queue pair or retries until the heartbeat gives up.
	if [ "$(field reason "rtrs_clt_path_stop path=$cut state=CONNECTED")" = HEARTBEAT_LOST ]; then
		assert_grep 'HB missed max' dmesg.log
	else
		assert_event "rtrs_clt_con_error path=$cut status=(WR_FLUSH|RETRY_EXC)_ERR"
		assert_event "rtrs_clt_path_stop path=$cut state=CONNECTED reason=COMPLETION status=(WR_FLUSH|RETRY_EXC)_ERR"
	fi
	assert_event "rtrs_clt_path_state path=$cut state=RECONNECTING old_state=CONNECTED" 1
	refute_grep "(_stop|_con_error|_state): .* path=$kept|link_down" "$TRACE"

	phase last-path
	assert_event "rtrs_srv_path_stop path=$kept state=CONNECTED reason=USER" 1
	assert_event "rtrs_clt_failover_failed path=$kept error=-103" 1
	assert_event 'rnbd_clt_io_done sector=6216 error=-103' 1
	assert_event "rtrs_srv_drop path=$kept buf=$(field buf rnbd_clt_io_submit) reason=RESPONSE_PATH_STATE value=0 state=CLOSING" 1

	phase remove
	assert_event "rtrs_clt_path_stop path=$kept reason=USER" 1
	assert_event "rtrs_clt_path_state path=$kept state=DEAD" 1
	assert_event "rtrs_clt_path_close path=$kept" 1
	unset TRACE
	assert_event "rtrs_clt_path_stop path=$kept state=RECONNECTING reason=RECONNECT_LIMIT" 1
}
