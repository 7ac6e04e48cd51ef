# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Adapters that the lab lacks, as made-up folders in place of sysfs's.

CLASS=/sys/class/infiniband

# adapter NAME DRIVER LINK_LAYER STATE [COUNTER...]
adapter() {
	local port=$CLASS/$1/ports/1 counter

	mkdir -p "$port"/{counters,hw_counters} "/run/pci/$1/0000:3b:00.0"
	ln -s "/run/pci/$1/0000:3b:00.0" "$CLASS/$1/device"
	ln -s "../../drivers/$2" "$CLASS/$1/device/driver"
	echo 22.39.1002 >"$CLASS/$1/fw_ver"
	echo "$3" >"$port/link_layer"
	echo "$4" >"$port/state"
	echo '200 Gb/sec (4X HDR)' >"$port/rate"
	for counter in "${@:5}"; do
		echo 0 >"$port/hw_counters/$counter"
		echo "$port/hw_counters/$counter" >>/run/rising
	done
}

keep_rising() {
	local value=0 file

	while sleep 0.1; do
		value=$((value + 100))
		while read -r file; do
			echo $value 1<>"$file"
		done </run/rising
	done
}

guest() {
	local riser

	mount -t tmpfs tmpfs $CLASS
	adapter mlx5_0 mlx5_core InfiniBand '4: ACTIVE' np_cnp_sent
	adapter mlx5_1 mlx5_core InfiniBand '1: DOWN'
	echo MT4123 >$CLASS/mlx5_0/hca_type
	keep_rising &
	riser=$!
	look congested

	adapter mlx5_2 mlx5_core InfiniBand '2: INIT'
	adapter mlx5_3 mlx5_core Ethernet '4: ACTIVE' packet_seq_err out_of_buffer
	adapter bnxt_re0 bnxt_en Ethernet '4: ACTIVE' max_retry_exceeded active_mrs
	adapter irdma0 ice Ethernet '4: ACTIVE' 'CRC errors'
	adapter efa_0 efa Unknown '4: ACTIVE' rdma_read_wr_err
	echo 65535 >$CLASS/mlx5_0/ports/1/counters/symbol_error
	look faulty
	read_out faulty
	kill $riser
	wait $riser || true

	# To read this counter is to wait, unkillably, for a disk.
	rm -r $CLASS/{mlx5_[23],bnxt_re0,irdma0,efa_0,mlx5_0/ports/1/counters/*}
	echo 7 >/run/disk/counter
	sync -f /run/disk
	echo 2 >/proc/sys/vm/drop_caches
	blockdev --flushbufs /dev/dm-0
	ln -s /run/disk/counter $CLASS/mlx5_0/ports/1/hw_counters/out_of_buffer
	dmsetup suspend disk --noudevsync --nolockfs
	look dead
	ps -eo stat=,comm= >processes
	dmsetup resume disk --noudevsync
	umount -l $CLASS
}

verify() {
	verdict congested OK 0
	holds congested '.devices[0] == { name: "mlx5_0", model: "MT4123", driver: "mlx5_core",
		firmware: "22.39.1002", bus_address: "0000:3b:00.0" } and .ports[0].rate_bps == 200e9'
	holds congested '.counters[0] | .rise > 0 and .class == "congestion"'

	verdict faulty ERRORS 1
	holds faulty 'faults | map(.summary | split(" ")[0:2] | join(" ")) == ["port mlx5_2/1",
		"max_retry_exceeded rose", "rdma_read_wr_err rose", "CRC errors", "packet_seq_err rose",
		"symbol_error of"]'
	holds faulty 'faults[0].advice | contains("subnet manager")'
	assert_grep 'out_of_buffer .* no Receive was posted' faulty.txt

	verdict dead UNSURE 1
	holds dead 'faults | map(.summary) == ["could not see device mlx5_0: no answer in 5 seconds"]'
	assert_grep '^D.* rdmatrace' processes
	holds dead '.ports | length == 2'
}
