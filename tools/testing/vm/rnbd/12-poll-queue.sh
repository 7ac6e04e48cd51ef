# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# On a poll queue the reader itself reaps the completions, signalled registrations too.

guest() {
	fresh_modules "$MODULES"
	rnbd_signal Y
	start_trace
	rnbd_attach polled /dev/ram0 "path=ip:$ADDR" nr_poll_queues=1
	run_fio verified --ioengine=io_uring --hipri --rw=randwrite --size=128k --iodepth=4 \
		--verify=crc32c
	rnbd_detach rnbd0
	wait_for 60 traced rtrs_srv_path_close
	save_trace
}

verify() {
	check_requests --signalled trace.txt >requests
	assert_event 'rnbd_clt_sess_open poll_queues=1' 1
	assert_eq "$(total WRITE BYTES)" "$(fio_says verified.json write io_bytes)" 'bytes written'
}
