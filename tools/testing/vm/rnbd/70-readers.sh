# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# trace-cmd, perf trace and trace_pipe watch one run, and show the same events.

guest() {
	local pipe=$TRACING/instances/pipe system reader perf_events

	fresh_modules "$MODULES"
	rnbd_signal Y
	mkdir "$pipe"
	for system in "${RNBD_SYSTEMS[@]}"; do
		echo 1 >"$pipe/events/$system/enable"
	done
	cat "$pipe/trace_pipe" >/run/pipe.txt &
	reader=$!
	cat >/run/workload <<-EOT
		echo \$PPID >/run/perf.pid
		echo sessname=seen device_path=/dev/sda path=ip:$ADDR >/sys/class/rnbd-client/ctl/map_device
		dd if=/dev/zero of=/dev/rnbd0 bs=8k count=2 oflag=direct,dsync
		blkdiscard -f --length 1M /dev/rnbd0
		echo normal >/sys/block/rnbd0/rnbd/unmap_device
		until grep -q rtrs_srv_path_close /run/pipe.txt; do sleep 0.2; done
	EOT
	printf -v perf_events '%s:*,' "${RNBD_SYSTEMS[@]}"
	# perf would read every module on the disk.
	mount -t tmpfs tmpfs "/lib/modules/$RELEASE/kernel"
	trace-cmd record -o /run/trace.dat "${RNBD_SYSTEMS[@]/#/-e}" \
		perf trace -a --libtraceevent_print -e "${perf_events%,}" -o /run/perf.txt sh /run/workload
	umount "/lib/modules/$RELEASE/kernel"
	kill $reader
	wait $reader || true
	rmdir "$pipe"
	echo 1 >"$TRACING/tracing_on"
	cp /run/{pipe.txt,perf.txt,perf.pid,trace.dat} .
}

# Each reader takes its own record, so the times within an event differ.
payloads() {
	sed -nE 's/.*\b((rnbd|rtrs)_(clt|srv)_\w+)(: +|\()(sess=0x.*[^)])\)?$/\1 \5/p' |
		sed -E 's/(_ns|_ms)=[0-9]+/\1/g' | sort
}

verify() {
	"$TOP/tools/testing/events/check-events" trace.dat "${RNBD_SYSTEMS[@]}"
	trace-cmd report trace.dat >report.txt 2>report.err
	refute_grep 'FAILED TO PARSE|\[(rnbd|rtrs)_' report.txt
	refute_grep 'rnbd|rtrs' report.err
	check_requests --signalled pipe.txt >requests
	assert_grep '^DISCARD' requests
	payloads <pipe.txt >expected
	payloads <report.txt | diff expected -
	# perf trace leaves out what interrupts perf itself, whose name the kernel may not know yet.
	grep -vE "^ *\S+-$(<perf.pid) " pipe.txt | payloads | diff - <(payloads <perf.txt)
	name_flags report.txt perf.txt
	assert_grep 'process_rdma: .* flags: DISCARD[|,]' report.txt
	assert_grep 'process_rdma\(.* flags: DISCARD[|,]' perf.txt
}
