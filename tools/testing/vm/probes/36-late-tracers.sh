# SPDX-License-Identifier: GPL-2.0
# lttng, perf and bpftrace, used directly, each come to a program that is already connected.

start_program() {
	rm -f ready go
	LD_PRELOAD=$PROBES "$PROGRAMS/verbs_cases" late >"$1" &
	program=$!
	wait_for 100 test -e ready
}

finish_program() {
	touch go
	wait "$program"
}

# Or dead, which the caller finds out.
attached() {
	grep -q attached /run/bpftrace || ! kill -0 "$1"
}

guest() {
	local tracer

	use_library
	lttng-sessiond --no-kernel --daemonize
	start_program output
	lttng create late --output /run/late
	lttng add-context -u -t vpid
	lttng enable-event -u 'rdmatrace_*'
	lttng start
	# shellcheck disable=SC2016
	bpftrace -p "$program" -e '
		usdt:'"$PROBES"':rdmatrace_verbs:qp_live { printf("live %s %d\n", str(arg0), arg1); }
		usdt:'"$PROBES"':rdmatrace_verbs:post_send { @sends[arg1, arg3, arg4, arg5] = count(); }
		interval:ms:300 { printf("attached\n"); }' >/run/bpftrace &
	tracer=$!
	wait_for 150 attached $tracer
	grep -q attached /run/bpftrace
	finish_program
	wait $tracer
	lttng destroy
	kill "$(cat /var/run/lttng/lttng-sessiond.pid)"
	cp -r /run/late trace
	cp /run/bpftrace .

	perf buildid-cache --add "$PROBES"
	perf probe sdt_rdmatrace_verbs:post_send
	perf stat -x, -o perf -e sdt_rdmatrace_verbs:post_send \
		env RDMATRACE_LTTNG=0 LD_PRELOAD="$PROBES" "$PROGRAMS/verbs_cases" extended
	perf probe --del 'sdt_rdmatrace_verbs:*'
}

verify() {
	local qp

	read_trace
	qp=$(printed qp_num)
	expect 0 qp_create
	assert_grep "qp_live device=rxe0 qp_num=$qp .* max_send_wr=15 " events
	assert_grep "qp_num=$qp old_state=RTS new_state=RTS port=1 remote_qp_num=$(printed peer_num) " events
	expect 20 post_send "qp_num=$qp"
	assert_grep "^live rxe0 $qp$" bpftrace
	assert_grep "^@sends\\[$qp, 0, 2, 64\\]: 20$" bpftrace
	assert_grep '^40,' perf

	expect_completed verbs RDMA_WRITE 20
	expect_failures
}
