#!/bin/busybox sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# All that the arm64 guest runs: NVMe over soft-RoCE to itself, recorded.

ADDR=192.0.2.1
TARGET=/sys/kernel/config/nvmet

connect() {
	ip link set lo up
	ip addr add $ADDR/24 dev dummy0
	ip link set dummy0 up
	rdma link add rxe0 type rxe netdev dummy0
	mkdir -p $TARGET/subsystems/lab/namespaces/1 $TARGET/ports/1
	echo 1 >$TARGET/subsystems/lab/attr_allow_any_host
	printf /dev/nullb0 >$TARGET/subsystems/lab/namespaces/1/device_path
	echo 1 >$TARGET/subsystems/lab/namespaces/1/enable
	for setting in trtype=rdma adrfam=ipv4 traddr=$ADDR trsvcid=4420; do
		echo "${setting#*=}" >"$TARGET/ports/1/addr_${setting%=*}"
	done
	ln -s $TARGET/subsystems/lab $TARGET/ports/1/subsystems
	echo transport=rdma,traddr=$ADDR,trsvcid=4420,nqn=lab,keep_alive_tmo=600 >/dev/nvme-fabrics
	until [ -e /dev/nvme0n1 ]; do
		sleep 0.2
	done
}

work() {
	connect
	grep -m1 KernelPageSize /proc/self/smaps >page-size
	rdmatrace record -o trace.dat -- sh -ec '
		dd if=/dev/zero of=/dev/nvme0n1 bs=16k count=30 oflag=direct
		dd if=/dev/nvme0n1 of=/dev/null bs=16k count=40 iflag=direct'
	rdmatrace report --json trace.dat >report.json
	rdmatrace diagnose trace.dat
}

/bin/busybox --install -s /bin
mkdir -p /proc /sys /dev /mnt
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mount -t tracefs tracefs /sys/kernel/tracing
for module in /modules/*; do
	insmod "$module"
done
mount -t configfs configfs /sys/kernel/config
mount -t 9p -o trans=virtio out /mnt
(
	set -e
	cd /mnt
	work
)
echo $? >/mnt/.status
umount /mnt
poweroff -f
