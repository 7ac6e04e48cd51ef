# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A process on the server holds a lease on the file that one client process wants.

guest() {
	begin 4.2
	load reader read /run/nfs/1 4096 20 8
	load samba lease /run/export/2 0 5000 1
	sleep 1
	load editor reopen /run/nfs/2 4096 100 7
	end
}

verify() {
	assert_eq "$(saw samba failed)" 0 "leases refused"
	assert_ge "$(saw editor worst_ms)" 3000 "the editor's wait"
	diagnose both retry_later
	leads retry_later ".cause == \"delay\" and .party == \"server\" and $(names victim editor) and
		(.lost_ns / 1e6 / $(saw editor worst_ms) - 1 | fabs) < 0.1"
	diagnose "client server" retry_later
	finds_once "client server" retry_later
}
