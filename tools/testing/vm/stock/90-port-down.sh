# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# An idle server's port goes down, for less than the time between two samples. No
# connection notices. Soft-RoCE may not connect again after this, so it is last.

guest() {
	local flight

	rdmatrace record --trigger disconnect --after 1s --count 1 -o /run/flight 2>/run/flight.err &
	flight=$!
	wait_for 120 grep -q armed /run/flight.err
	ip -batch - <<<$'link set rdma0 down\nlink set rdma0 up'
	wait $flight
	cp /run/flight.err .
	cp /run/flight/*-disconnect.dat trace.dat
}

verify() {
	assert_grep 'triggered by disconnect: port rxe0/1 went down' flight.err
	fired trace.dat port_event
	diagnose 'trace.dat trace.txt' port_errors
	finds 'trace.dat trace.txt' port_errors '.cause == "port_down"'
}
