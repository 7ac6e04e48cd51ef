# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The disk behind an RNBD export and an NVMe namespace stops.

in_flight() {
	[ "$(awk '{ print $1 + $2 }' "/sys/block/$1/inflight")" = "$2" ]
}

guest() {
	local path disk readers=()

	rnbd_map_device /dev/dm-1
	nvmet_export lab /dev/dm-1
	nvmet_listen 1 rdma "$ADDR" lab
	nvme_connect lab rdma "$ADDR" >controller
	path=$(nvme_path "$(<controller)") disk=$(nvme_disk "$(<controller)")
	read_blocks "$disk" 1
	dmsetup suspend second --noudevsync --nolockfs
	for disk in /dev/rnbd0 "$disk" "$disk"; do
		read_blocks "$disk" 1 &
		readers+=($!)
	done
	wait_for 60 in_flight rnbd0 1
	wait_for 60 in_flight "$path" 2
	look_as_nobody hung
	dmsetup resume second --noudevsync
	wait "${readers[@]}"

	rnbd_unmap_device
	nvmet_port_off 1 lab
	wait_for 60 sh -c 'dmesg | grep -q "Connect rejected"'
	look down
	read_out down
	rdmatrace record -o /run/down.dat -f -- true
	cp /run/down.dat .
	nvmet_port_on 1 lab
	wait_for 120 nvme_is "$(<controller)" live
	look back
	nvme_down
	dmesg >log
}

verify() {
	local name

	name=$(<controller)
	verdict hung STALL 1
	holds hung "faults | map([.kind, .pending, (.summary | capture(\" on (?<x>.*)\").x)]) == [
		[\"unanswered\", 1, \"disk rnbd0\"], [\"unanswered\", 2, \"controller $name (192.0.2.1)\"]]"
	verdict down OUTAGE 1
	holds down "faults | length == 1 and (.[0] | .kind == \"connection_lost\" and
		(.summary | contains(\"$name\")) and (.evidence | any(contains(\"invalid service ID\"))))"
	verdict back OK 0
	holds back 'any(.findings[]; .kind == "connection_lost" and .recovered)'

	rdmatrace diagnose --json down.dat >recorded.json || true
	holds recorded "faults | map(select(.kind == \"connection_lost\")) | length == 1 and
		(.[0].summary | contains(\"$name\"))"
	rdmatrace diagnose --json log >logged.json || true
	holds logged 'faults | map([.kind, .recovered]) ==
		[["connection_lost", true], ["connect_rejected", true]]'
}
