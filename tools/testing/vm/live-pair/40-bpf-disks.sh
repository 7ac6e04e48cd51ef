# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# On BPF, an NVMe host and an RNBD client count what fio did. They show a read that the server's
# disk holds, and NVMe a target that goes away. No request is lost when the agent's table is full.

TIMEOUT=600
# shellcheck source=tools/testing/lib/bpf.sh
. "$SUITE_DIR/../../lib/bpf.sh"
# shellcheck source=scripts/lab/nvme.sh
. "$SUITE_DIR/../../../../scripts/lab/nvme.sh"

server() {
	modprobe -a rdma_cm dm-mod
	modprobe brd rd_nr=1 rd_size=8192
	dmsetup create for-nvme --noudevsync --table "0 8192 linear /dev/ram0 0"
	dmsetup create for-rnbd --noudevsync --table "0 8192 linear /dev/ram0 8192"
	dmsetup mknodes
	insmod "$STOCK_MODULES/rtrs-core.ko"
	insmod "$STOCK_MODULES/rtrs-server.ko" sess_queue_depth=32
	insmod "$STOCK_MODULES/rnbd-server.ko"
	nvme_load
	nvmet_export lab /dev/mapper/for-nvme
	nvmet_listen 1 rdma "$ADDR" lab
	signal serving
	await counted 600
	dmsetup suspend --noudevsync --nolockfs for-nvme for-rnbd
	signal suspended
	await seen
	dmsetup resume --noudevsync for-nvme for-rnbd
	await answered
	nvmet_port_off 1 lab
	await lost
	nvmet_port_on 1 lab
	await finished
}

both_are_pending() {
	[ "$(count '^rdmatrace_requests_pending.*"READ"\} 1' /run/disks.prom)" = 2 ]
}

# 4,400 requests, no two of which could share a cell. RNBD's agent has 4,096.
crowd() {
	python3 -IS -c '
import mmap, os
disk = os.open("/dev/rnbd0", os.O_RDWR | os.O_DIRECT)
blocks = [mmap.mmap(-1, size) for size in (512, 1536, 2048, 8192)]
for _ in range(550):
    if not os.fork():
        for block in blocks:
            os.preadv(disk, [block], 0)
            os.pwritev(disk, [block], 0)
        os._exit(0)
    assert os.wait()[1] == 0'
}

guest() {
	local ctrl disk readers=()

	[ ! -d /sys/module/rpcrdma ] || nfs_unload
	[ -d /sys/module/rnbd_client ] && rnbd_rmmod
	modprobe -a rdma_cm nvme-rdma
	insmod "$STOCK_MODULES/rtrs-core.ko"
	insmod "$STOCK_MODULES/rtrs-client.ko"
	insmod "$STOCK_MODULES/rnbd-client.ko"
	await serving
	ctrl=$(nvme_connect lab rdma "$ADDR" keep_alive_tmo=120)
	disk=$(nvme_disk "$ctrl")
	rnbd_attach pair /dev/mapper/for-rnbd
	watch disks --source bpf --threshold slow_server=20s --threshold slow_network=20s
	snapshot disks before.prom
	parallel_io "$disk" nvme.fio
	parallel_io /dev/rnbd0 rnbd.fio
	snapshot disks after.prom
	kill -STOP "${PID[disks]}"
	crowd
	kill -CONT "${PID[disks]}"
	snapshot disks crowded.prom
	signal counted

	await suspended
	for disk in "$disk" /dev/rnbd0; do
		read_blocks 1 "$disk" &
		readers+=($!)
	done
	wait_for 120 both_are_pending
	await_finding disks unanswered
	signal seen
	wait "${readers[@]}"
	signal answered
	await_finding disks connection_lost
	signal lost
	await_metric disks 'reconnects_total\{protocol="nvme"\} 1'
	rnbd_detach rnbd0
	nvme_disconnect "$ctrl"
	snapshot disks last.prom
	stop disks
	signal finished
}

verify() {
	local protocol op labels

	for protocol in nvme rnbd; do
		assert_grep "^Source: .*BPF for $protocol" disks.out
		assert_metrics_match_fio before.prom after.prom $protocol $protocol.fio
		assert_eq "$(metric last.prom "rdmatrace_connections{protocol=\"$protocol\",state=\"closed\"}")" 1 \
			"closed connections of $protocol"
		assert_grep "^fio +root .* ${protocol}0(n1)?\$" disks.out
	done
	for op in READ WRITE; do
		labels="{protocol=\"rnbd\",op=\"$op\"}"
		assert_eq "$(metric_rose after.prom crowded.prom "requests_total$labels")" 2200 "crowded ${op}s"
		assert_eq "$(metric_rose after.prom crowded.prom "transferred_bytes_total$labels")" \
			$((550 * 12288)) "bytes of crowded ${op}s"
	done
	assert_grep '^rdmatrace_disk_transferred_bytes_total.*"rnbd".*"\(other\)"\} [1-9]' crowded.prom
	assert_eq "$(metric crowded.prom rdmatrace_events_lost_total)" 0 "lost events"
	assert_eq "$(awk '/^rdmatrace_findings.kind="connection_lost"/ { n += $2 } END { print n }' last.prom)" 1 \
		"lost connections"
	assert_grep '^connection_lost .*(server|peer|target)' disks.out
}
