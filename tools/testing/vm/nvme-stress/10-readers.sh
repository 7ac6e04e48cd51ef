# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# trace-cmd, perf trace and trace_pipe watch one run, and show the same events.

guest() {
	local pipe=$TRACING/instances/pipe reader

	use_drivers ours ours signal_fastreg=Y
	serve
	mkdir "$pipe"
	switch_events 1 "$pipe"
	cat "$pipe/trace_pipe" >/run/pipe.txt &
	reader=$!
	cat >/run/workload <<-EOT
		echo \$PPID >/run/perf.pid
		. /src/scripts/lab/guest.sh
		. /src/scripts/lab/nvme.sh
		ctrl=\$(nvme_connect lab rdma $ADDR nr_io_queues=1,$PATIENT)
		dd if=/dev/zero of=\$(nvme_disk \$ctrl) bs=8k count=2 oflag=direct
		nvme_disconnect \$ctrl
		until [ \$(grep -c nvmet_rdma_queue_free /run/pipe.txt) = 2 ]; do sleep 0.2; done
	EOT
	# perf would read every module on the disk.
	mount -t tmpfs tmpfs "/lib/modules/$RELEASE/kernel"
	trace-cmd record -o /run/trace.dat "${NVME_SYSTEMS[@]/#/-e}" \
		perf trace -a --libtraceevent_print -e 'nvme_rdma:*,nvmet_rdma:*' -o /run/perf.txt \
		bash /run/workload
	umount "/lib/modules/$RELEASE/kernel"
	kill $reader
	wait $reader || true
	rmdir "$pipe"
	echo 1 >"$TRACING/tracing_on"
	cp /run/{pipe.txt,perf.txt,perf.pid,trace.dat} .
}

# Each reader takes its own record, so the times within an event differ.
payloads() {
	sed -nE 's/.*\b(nvmet?_rdma_\w+)(: +|\()(\w+=.*[^)])\)?$/\1 \3/p' | sed -E 's/_ns=[0-9]+//' | sort
}

verify() {
	trace-cmd report trace.dat >report.txt 2>report.err
	refute_grep 'FAILED TO PARSE' report.txt
	refute_grep nvme report.err
	payloads <pipe.txt >expected
	assert_eq "$(count '^nvmet_rdma_read .* length=8192 ' expected)" 2 'RDMA Reads'
	assert_grep '^nvme_rdma_queue_open .* peer=192.0.2.1:4420 ' expected
	payloads <report.txt | diff expected -
	# perf trace leaves out what interrupts perf itself, whose name the kernel may not know yet.
	grep -vE "^ *\S+-$(<perf.pid) " pipe.txt | payloads | diff - <(payloads <perf.txt)
}
