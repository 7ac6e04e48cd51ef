# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Each of two CPUs queues as many writes as the whole session has buffers.

guest() {
	begin
	disk slow 100
	fio --name=burst --filename=/dev/rnbd0 --direct=1 --ioengine=libaio --rw=randwrite --bs=4k \
		--iodepth=32 --number_ios=96 --numjobs=2 --cpus_allowed=0,1 --cpus_allowed_policy=split \
		--output=/run/fio.log
	disk sound
	end
}

verify() {
	diagnose "$BOTH $SERVER" slow_server credit_starved
	diagnose "$CLIENT" slow_remote credit_starved
	finds "$BOTH $SERVER" slow_server '.requests >= 96'
	for view in $BOTH $CLIENT; do
		read_view requests "$view"
		assert_eq "$(jq -s 'map(select(.process == "fio")) | length' "$view.requests.json")" 192
		assert_ge "$(jq -s 'map(select(.credit_wait_ns > 0)) | length' "$view.requests.json")" 1 \
			"$view: requests that waited for a buffer"
	done
}
