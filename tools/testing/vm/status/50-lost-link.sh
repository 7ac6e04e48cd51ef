# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The wire drops every packet, a port goes down, and its device is removed under a program.

guest() {
	local failures

	nfs_mount 3
	write_blocks /run/nfs/file 1
	rdmatrace record -o /run/quiet.dat -f -- true
	failures=$(counter rxe1 hw_counters/retry_exceeded_err)
	recorder_start
	wire loss 100%
	write_blocks /run/nfs/file 1 512 &
	wait_for 60 counter_above rxe1 hw_counters/completer_retry_err 0
	wait_for 120 counter_above rxe1 hw_counters/retry_exceeded_err "$failures"
	wait_for 60 sh -c 'grep -q closed /sys/kernel/sunrpc/xprt-switches/*/*-rdma/xprt_info'
	record_stop during.dat
	look lost
	read_out lost
	counter rxe1 hw_counters/retry_exceeded_err >retry_exceeded
	# Within five seconds, the error and the connection that is found down are one finding.
	sleep 5
	rdmatrace record -o /run/after.dat -f -- true
	cp /run/{quiet,after}.dat .

	ip link set rdma1 down
	look down
	read_out down

	# The removal waits for as long as a program has the device open.
	exec 9</dev/infiniband/uverbs1
	rdma link delete rxe1 9<&- &
	look removed 9<&-
	exec 9<&-
	umount -l /run/nfs
}

verify() {
	local name

	verdict lost OUTAGE 1
	holds lost 'faults[0] | .kind == "connection_lost" and .pending == 1 and
		(.evidence | any(contains("/run/nfs")))'
	holds lost 'any(faults[]; .summary | contains("RETRY_EXC_ERR"))'
	holds lost "any(.counters[]; .port == \"rxe1/1\" and .name == \"retry_exceeded_err\" and
		.value == $(<retry_exceeded))"
	assert_grep 'non-flush error status = 12' lost.txt

	verdict down ERRORS 1
	holds down 'faults[0].cause == "port_down" and
		any(faults[]; .kind == "connection_lost" and .cause == "port_down" and .caused_by)'
	assert_eq "$(<removed.exit)" 1 "the exit status with a device half gone"

	for name in quiet during after; do
		rdmatrace report --json $name.dat >$name.json
	done
	holds quiet 'faults == [] and (.hosts[0].facts | from_entries |
		.["adapter rxe1"] == "soft-RoCE, driver rxe, firmware -" and
		.["nfs server 192.0.2.1"] == "transport rdma, state connected")'
	trace-cmd report during.dat >during.txt
	assert_grep 'rdmatrace: log=.*non-flush error status = 12' during.txt
	holds during '[faults[] | select(.kind == "connection_lost") | .cause] == ["completion_error"]'
	holds after 'any(faults[]; .summary | contains("RETRY_EXC_ERR")) and
		any(faults[]; .summary | contains("down all through"))'
}
