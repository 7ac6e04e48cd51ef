# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# The wire drops one packet in a hundred, for ten seconds.

guest() {
	begin
	load db write "$data" 32768 10 16
	load web read "$other" 32768 10 16
	sleep 3
	wire loss 1%
	sleep 10
	wire
	end
}

# Soft-RoCE's queue pair may fail when it sends a memory registration again. A Connect
# that is then delayed has no half on the target to be timed by, and is slow_remote.
verify() {
	diagnose both slow_network slow_remote port_errors connection_lost reconnect_storm io_errors
	check both 'any(.[].evidence[]; test("retry_err|seq_err|out_of_seq"))' "no word of the retransmissions"
	check both 'all(.party != "server" and .party != "client")' "a host is blamed"
}
