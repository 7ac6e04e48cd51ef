# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Three faults of the stock events: each check passes on our modules and fails on stock.

map_unreachable() {
	ip route replace unreachable 192.0.2.77
	refute rnbd_attach nowhere /dev/ram0 path=ip:192.0.2.77
}

# session NAME SESSIONS_CLOSED: a discard and a clean unmap, as text and as the raw records.
session() {
	start_trace
	rnbd_attach fixes /dev/sda "path=ip:$PEER,ip:$ADDR"
	blkdiscard -f --length 1M /dev/rnbd0
	echo 1 >"$(rnbd_path client fixes)/reconnect"
	wait_for 60 grep -q open /sys/block/rnbd0/rnbd/state
	# From here on, only a clean close is recorded as destroy_sess.
	mark unmap
	rnbd_detach rnbd0
	wait_for 60 eval "[ \$(dmesg | grep -c 'RTRS Session fixes disconnected') = $2 ]"
	save_trace "$1.txt"
	for cpu in "$TRACING"/per_cpu/cpu*; do
		dd if="$cpu/trace_pipe_raw" bs=4k iflag=nonblock 2>/dev/null || true
	done >"$1.raw"
}

guest() {
	fresh_modules "$STOCK_MODULES"
	session stock 2
	fresh_modules "$MODULES"
	session ours 4
	start_trace
	map_unreachable
	save_trace
}

prints_discard() {
	grep -qE 'process_rdma: .* bsize: 1048576, flags: DISCARD[|,]' "$1.txt"
}

traces_clean_close() {
	grep -q 'destroy_sess: sessname: fixes' <(sed -n '/tracing_mark_write: unmap/,$p' "$1.txt")
}

# Nothing but zeroes follows a path's name in its 255 bytes.
copies_name_alone() {
	/usr/bin/python3 -c 'import re, sys
tails = re.findall(rb"(?s)ip:192.0.2.2@ip:192.0.2.1\0(.{229})", open(sys.argv[1], "rb").read())
sys.exit(sum(not any(tail) for tail in tails) < int(sys.argv[2]))' \
		"$1.raw" "$(count "sess='ip:" "$1.txt")"
}

# stock_has FILE REGEX: the kernel's own source has the fault.
stock_has() {
	assert test -r "$(stock_source)/$1"
	grep -qzE "$2" "$(stock_source)/$1"
}

# An oops fails a suite, so it gets a guest of its own.
stock_oopses() {
	cat >oops.sh <<-EOT
		TOP=/src
		. /src/scripts/lab/guest.sh
		. /src/tools/testing/lib/assert.sh
		. /src/tools/testing/lib/rnbd-trace.sh
		$(declare -f map_unreachable)
		rdma_up
		rnbd_insmod \$STOCK_MODULES
		events 1
		map_unreachable
	EOT
	refute "$TOP/scripts/lab/boot" -k "$RELEASE" oops oops.sh >oops.log 2>&1
	assert_grep 'NULL pointer dereference|KASAN: null-ptr-deref' oops.log
	assert_grep trace_event_raw_event_rtrs_clt_conn_class oops.log
}

verify() {
	name_flags ours.txt
	assert prints_discard ours
	assert traces_clean_close ours
	assert_grep "rtrs_clt_close_conns: RTRS-CLT: sess='' state=CONNECTING_ERR" trace.txt
	assert_event 'rtrs_clt_path_connect server=192.0.2.77:1234 sessname=nowhere' 1
	assert_event 'rtrs_clt_connect_failed step=CONNECT error=-113' 1

	# The mended events keep their fields.
	assert_grep "rtrs_clt_reconnect_work: RTRS-CLT: sess='ip:192.0.2.2@ip:192.0.2.1' state=RECONNECTING attempts='0' max-attempts='-1' fail='0' success='0'$" ours.txt
	assert_grep "send_io_resp_imm: sess='ip:192.0.2.2@ip:192.0.2.1' state='CONNECTED' dir=WRITE err='0' inval='0' glob-inval='1' msgid='0' wrcnt='[0-9]+' sig-interval='32'$" ours.txt

	if stock_has block/rnbd/rnbd-srv-trace.h __print_flags; then
		refute prints_discard stock
	fi
	if stock_has block/rnbd/rnbd-srv.c 'goto out;\s*trace_destroy_sess'; then
		refute traces_clean_close stock
	fi
	# A kernel with a fix of its own leaves the ring's old bytes after the name.
	if stock_has infiniband/ulp/rtrs/rtrs-clt-trace.h 'memcpy\(__entry->sessname'; then
		assert copies_name_alone ours
		refute copies_name_alone stock
		stock_oopses
	fi
}
