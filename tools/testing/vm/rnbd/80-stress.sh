# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Events, signalling and replays come and go under verified I/O, while paths reconnect.
# Then every module is removed with the events on and a disk mapped.

guest() {
	local address fio

	fresh_modules "$MODULES"
	rnbd_attach_two_paths stress /dev/ram0
	start_trace
	rm -f /run/enough
	until [ -e /run/enough ]; do
		run_fio verified --rw=randwrite --bsrange=4k-120k --size=4m --iodepth=16 --verify=crc32c
	done &
	fio=$!
	wait_for 120 traced 'rnbd_clt_io_done.* op=WRITE'
	for address in "$ADDR" "$RNBD_LOCAL" "$ADDR"; do
		rnbd_signal Y
		events 1
		replay
		echo 1 >"$(rnbd_path client stress "$address")/reconnect" &
		while kill -0 $! 2>/dev/null; do
			events 0
			rnbd_signal N
			events 1
			rnbd_signal Y
			replay
		done
		wait $!
	done
	touch /run/enough
	wait $fio
	grep -E '_reg_done:|_path_open:' "$TRACING/trace" | tail -n 2000 >trace.txt
	rmmod rnbd_client rtrs_client
	replay
	rnbd_rmmod
	ls /sys/module /sys/kernel/debug >left
}

verify() {
	assert_eq "$(fio_says verified.json read io_bytes)" "$(fio_says verified.json write io_bytes)"
	assert_event rtrs_clt_reg_done
	assert_event rtrs_srv_reg_done
	refute_grep 'rnbd|rtrs' left
}
