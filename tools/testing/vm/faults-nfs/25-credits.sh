# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The server grants four credits, and 128 WRITEs are ready at once.

guest() {
	local limit=/proc/sys/sunrpc/svc_rdma/max_requests normal

	normal=$(<$limit)
	echo 4 >$limit
	# On a wire with no length, the processor would be the limit.
	wire delay 3ms
	begin 3 wsize=4096
	echo "$normal" >$limit
	mark burst
	write_blocks /run/nfs/file 1 512k
	mark calm
	end
	wire
}

verify() {
	diagnose "$BOTH $CLIENT" credit_starved
	finds "$BOTH $CLIENT" credit_starved '.requests >= 64'
	diagnose "$SERVER"
}
