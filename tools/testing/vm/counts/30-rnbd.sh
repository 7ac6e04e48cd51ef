# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Every operation, from map to unmap, beside I/O to a disk that is not RNBD's.

guest() {
	record_start "${RNBD_EVENTS[@]}"
	rnbd_map_device /dev/sda "ip:$ADDR"
	fio --filename=/dev/rnbd0 --direct=1 --ioengine=libaio --output-format=json --output=/run/fio.json \
		--name=mixed --iodepth=8 --rw=randrw --bssplit=4k/50:64k/50 --number_ios=100 --fsync=10 \
		--name=trim --stonewall --ioengine=psync --rw=randtrim --bs=64k --number_ios=8
	dd if=/dev/zero of=/dev/rnbd0 bs=4k count=3 oflag=direct,dsync status=none
	blkdiscard -f -z -o 1M -l 64k /dev/rnbd0
	read_blocks /dev/sda 7
	write_blocks /dev/ram0 5
	cp /sys/block/rnbd0/stat /sys/block/rnbd0/queue/write_zeroes_max_bytes /run
	rnbd_unmap_device
	record_stop
	cp /run/{fio.json,stat,write_zeroes_max_bytes} .
}

verify() {
	local view stat zeroes=1

	read -ra stat <./stat
	# Where RNBD has no such operation, the block layer writes the zeroes itself.
	[ "$(<write_zeroes_max_bytes)" != 0 ] || zeroes=0
	diagnose "$BOTH $CLIENT $SERVER"
	for view in $BOTH $CLIENT $SERVER; do
		read_view report "$view"
		stages_add_up "$view"
		assert_eq "$(reported "$view" '[.requests.pending, .operations[].errors] | add')" 0 \
			"$view: pending and failed"
		assert_eq "$(operation "$view" READ .completed)" "${stat[0]}" "$view: reads"
		assert_eq "$(operation "$view" READ .bytes)" $((stat[2] * 512)) "$view: bytes read"
		assert_eq "$(operation "$view" WRITE .completed)" \
			$(($(fio_total write.total_ios) + 3 + !zeroes)) "$view: writes"
		assert_eq "$(operation "$view" WRITE .bytes)" $((stat[6] * 512 - zeroes * 65536)) \
			"$view: bytes written"
		assert_eq "$(operation "$view" WRITE_ZEROES .completed)" $zeroes "$view: zeroings"
		assert_eq "$(operation "$view" DISCARD .completed)" "$(fio_total trim.total_ios)" \
			"$view: discards"
		assert_eq "$(operation "$view" FLUSH .completed)" "${stat[15]}" "$view: flushes"
		assert_eq "$(reported "$view" '[.connections[].state] | join(" ")')" closed "$view: paths"
	done
	for view in $BOTH; do
		assert_eq "$(reported "$view" .requests.both_sides)" \
			"$(reported "$view" .requests.completed)" "$view: joined requests"
		assert_eq "$(jq -s 'map(select(.process == "fio" and .op == "READ")) | length' \
			"$view.requests.json")" "$(fio_total read.total_ios)" "$view: fio's reads"
	done
}
