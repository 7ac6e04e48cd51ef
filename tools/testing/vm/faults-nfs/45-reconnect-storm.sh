# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The server drops the connection five times in a row.

guest() {
	begin
	for _ in {1..5}; do
		mark restart
		nfsd_stop
		nfsd_start
		write_blocks /run/nfs/file 2
	done
	end
}

verify() {
	diagnose "$BOTH $CLIENT $SERVER" connection_lost connect_rejected reconnect_storm
	finds_once "$BOTH $CLIENT" reconnect_storm
}
