# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# An NVMe controller is lost to a timeout, to silence, to a failed completion on either
# side, and to its queue pair's event. The first queue pair is the admin queue's.


# fault NAME FUNCTION [CONNECT_OPTIONS]
fault() {
	attach "nr_io_queues=1${3:+,$3}"
	queue_pairs rxe1 >"/run/$1.qps"
	recorder_start
	read_blocks "$device" 5
	sleep 1
	$2
	sleep 2
	wait_for 200 nvme_is "$ctrl" live
	read_blocks "$device" 5
	record_stop "$1.dat"
	nvme_disconnect "$ctrl"
	wait_for 120 has_queue_pairs rxe0 0
}

hung_disk() {
	io_timeout 2000
	dmsetup suspend --noudevsync --nolockfs disk
	read_blocks "$device" 1 &
	sleep 5
	dmsetup resume --noudevsync disk
	wait $!
}

silence() {
	wire loss 100%
	sleep 8
	wire
}

bad_key() {
	inject rxe1 bad-key 2
	read_blocks "$device" 1
}

# The target's is harmless.
fatal_events() {
	inject rxe0 established 2
	inject rxe1 fatal 2
}

bad_rkey() {
	inject rxe0 bad-rkey 2
	write_blocks "$device" 1 32k
}

guest() {
	wait_for 120 has_queue_pairs rxe0 0
	nvme_load
	nvmet_export lab /dev/dm-0
	nvmet_listen 1 rdma "$ADDR" lab
	fault timeout hung_disk
	fault silence silence keep_alive_tmo=2
	fault completion bad_key
	fault fatal fatal_events
	fault target bad_rkey
	nvmet_port_off 1 lab
	cp /run/*.qps .
}

verify() {
	fired timeout.dat nvme_state nvme_timeout nvme_recovery nvme_reconnect
	lost_to timeout command_timeout
	fired silence.dat nvme_timeout nvmet_keep_alive
	lost_to silence keep_alive_timeout
	fired completion.dat wc_status nvme_recovery
	lost_to completion completion_error
	finds completion.dat connection_lost '.summary | test("MW_BIND_ERR")'
	fired fatal.dat nvme_qp_event nvmet_qp_event
	lost_to fatal qp_error
	fired target.dat wc_status nvmet_fatal
	lost_to target completion_error
	assert_grep "probe_nvme_state: .* qp_num=$(head -n1 timeout.qps) device=\"rxe1\"" timeout.txt
}
