# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The session has three slots, and 32 threads read over a long wire.

guest() {
	local limit=/sys/module/nfs/parameters/max_session_slots normal

	normal=$(<$limit)
	echo 3 >$limit
	wire delay 3ms
	begin 4.1
	echo "$normal" >$limit
	load db read /run/nfs/1 4096 5 2
	settle
	load db read /run/nfs/1 4096 0 2 32
	end
}

verify() {
	diagnose both slot_starved
	leads slot_starved '.advice | contains("max_session_slots")'
}
