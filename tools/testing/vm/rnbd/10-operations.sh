# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Every operation joins through the four modules, with signalled registrations.

guest() {
	fresh_modules "$MODULES"
	rnbd_signal Y
	run_operations
}

verify() {
	verify_operations --signalled
	assert_event rtrs_clt_reg_done
	assert_event rtrs_srv_reg_done
	assert_event 'rtrs_srv_mr_create' 32
	assert_event 'rtrs_clt_path_open always_invalidate=1' 1
	assert_event 'rtrs_srv_path_open always_invalidate=1' 1
	assert_event 'rnbd_clt_io_submit op=READ queued_ns=[1-9][0-9]*'

	# The stock event for each I/O, in all its fields
	name_flags trace.txt
	assert_event process_rdma "$(count ': rnbd_srv_io_submit: ' trace.txt)"
	assert_grep 'process_rdma: I/O req: sess: ops, type: WRITE, ver: 2, devid: 0, sector: 4104, bsize: 4096, flags: WRITE\|SYNC\|FUA, ioprio: 16387, datalen: 4096, usrlen: 32$' trace.txt
	assert_grep 'type: WRITE, .* sector: 8192, bsize: 1048576, flags: DISCARD(\|SYNC)?, .* datalen: 0,' trace.txt
	assert_grep 'type: READ, .* bsize: 0, flags: FLUSH\|' trace.txt
	assert_grep 'type: READ, .* flags: READ\|SYNC,' trace.txt
	[ "$(<write-zeroes)" = 0 ] || assert_grep 'bsize: 524288, flags: WRITE_ZEROES[|,]' trace.txt
}
