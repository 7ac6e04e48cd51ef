# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# One of two paths crosses the wire, which starts to drop everything under verified I/O.

guest() {
	local inner=192.0.2.3

	ip addr add $inner/24 dev rdma1
	record_start "${RNBD_EVENTS[@]}"
	rnbd_map_device /dev/dm-0 "ip:$PEER,ip:$ADDR" "ip:$inner,ip:$inner"
	echo round-robin >"/sys/class/rtrs-client/$SCENARIO/mpath_policy"
	normal_io /dev/rnbd0
	wire loss 100%
	fio --name=verified --filename=/dev/rnbd0 --direct=1 --ioengine=libaio --rw=randwrite --bs=4k \
		--iodepth=8 --size=128k --verify=crc32c --verify_state_save=0 --output=/run/fio.log
	cat "$(client_path $inner)/stats/rdma" >/run/path-stats
	wire
	end
	cp /run/path-stats .
}

verify() {
	local moved

	# The last of the driver's own counters for the path that took over.
	moved=$(awk '{ print $NF }' path-stats)
	diagnose "$BOTH $CLIENT $SERVER" connection_lost path_failover
	finds_once "$BOTH $CLIENT" connection_lost '.connection | contains("192.0.2.1")'
	finds_once "$BOTH $CLIENT" path_failover
	finds "both client" path_failover ".requests == $moved"
}
