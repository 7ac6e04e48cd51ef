# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Events, signalling and replays come and go under verified I/O, while paths reconnect.
# Then every module is removed with the events on and a disk mapped.

# If a path fails while the other reconnects, a pass fails too, but never with wrong data.
load() {
	until run_fio verified --rw=randwrite --bsrange=4k-120k --size=1m --iodepth=16 \
		--verify=crc32c 2>>fio.log && [ -e /run/enough ]; do
		:
	done
}

has_written() {
	local stat

	read -ra stat </sys/block/rnbd0/stat
	((stat[4]))
}

guest() {
	local addresses=("$ADDR" "$RNBD_LOCAL") round=0 fio

	fresh_modules "$MODULES"
	rnbd_attach_two_paths stress /dev/ram0
	rnbd_signal Y
	start_trace
	echo 128 >"$TRACING/buffer_size_kb"
	rm -f /run/enough
	load &
	fio=$!
	wait_for 120 has_written
	while kill -0 $fio 2>/dev/null; do
		echo 1 >"$(rnbd_path client stress "${addresses[round % 2]}")/reconnect" &
		replay
		if ((round++ < 3)); then
			events 0
			rnbd_signal N
			events 1
			rnbd_signal Y
		else
			touch /run/enough
		fi
		wait $! || true
	done
	wait $fio
	grep _reg_done: "$TRACING/trace" >/run/trace.txt
	cp /run/trace.txt .
	rmmod rnbd_client rtrs_client
	replay
	rnbd_rmmod
	ls /sys/module /sys/kernel/debug >left
}

verify() {
	refute_grep 'verify|crc32c' fio.log
	assert_eq "$(fio_says verified.json read io_bytes)" "$(fio_says verified.json write io_bytes)"
	assert_event rtrs_clt_reg_done
	assert_event rtrs_srv_reg_done
	refute_grep 'rnbd|rtrs' left
}
