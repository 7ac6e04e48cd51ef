# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A stock RNBD server gives latencies, also for a disk that is opened during the run.

WRITE_DELAY_MS=30

server() {
	modprobe -a rdma_cm dm-delay
	modprobe brd rd_nr=1 rd_size=8192
	dmsetup create disk --noudevsync \
		--table "0 16384 delay /dev/ram0 0 0 /dev/ram0 0 $WRITE_DELAY_MS"
	insmod "$STOCK_MODULES/rtrs-core.ko"
	insmod "$STOCK_MODULES/rtrs-server.ko" sess_queue_depth=32
	insmod "$STOCK_MODULES/rnbd-server.ko"
	start server record -o /run/server.dat
	signal recording
	await unmapped
	stop server
	mv /run/server.dat .
	rnbd_rmmod
}

guest() {
	rnbd_insmod "$STOCK_MODULES"
	await recording
	rnbd_attach pair /dev/dm-0
	mixed_io /dev/rnbd0 client.fio
	cp /sys/block/rnbd0/stat .
	rnbd_detach rnbd0
	signal unmapped
}

verify() {
	local stat

	read -ra stat <./stat
	summarise server.dat
	assert_eq "$(query server.json 'facts["drivers"]')" "RNBD server (stock)"
	assert_eq "$(query server.json 'ops["READ"]["completed"], ops["WRITE"]["completed"]')" \
		"(${stat[0]}, ${stat[4]})" "reads and writes"
	assert_eq "$(query server.json 'd["requests"]["pending"]')" 0 "pending requests"
	assert_ge "$(query server.json 'ops["READ"]["latency_ns"]["min"]')" 1000 "the fastest read"
	# The delay is counted in timer ticks, which a busy guest can be late with.
	assert_ge "$(query server.json 'ops["WRITE"]["latency_ns"]["p50"]')" \
		$(((WRITE_DELAY_MS - 10) * 1000000)) "the median write"
}
