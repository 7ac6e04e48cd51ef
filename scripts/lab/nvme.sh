# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# NVMe over Fabrics in a guest, through configfs and /dev/nvme-fabrics alone. Source
# guest.sh first, and call rdma_up or wire_up. Then, for example:
#
#	nvme_load; nvmet_export lab /dev/ram0; nvmet_listen 1 rdma $ADDR lab
#	ctrl=$(nvme_connect lab rdma $ADDR); disk=$(nvme_disk "$ctrl")

NVMET=/sys/kernel/config/nvmet
NQN=nqn.2026-01.test.lab

# The cores, and the stock RDMA drivers unless others are loaded.
nvme_load() {
	modprobe -a configfs nvme-fabrics nvmet
	[ -d /sys/module/nvme_rdma ] || modprobe nvme-rdma
	[ -d /sys/module/nvmet_rdma ] || modprobe nvmet-rdma
	mountpoint -q /sys/kernel/config || mount -t configfs configfs /sys/kernel/config
}

# nvmet_export NAME DEVICE: the subsystem $NQN:NAME, open to any host, with one namespace.
nvmet_export() {
	local subsystem=$NVMET/subsystems/$NQN:$1

	mkdir "$subsystem" "$subsystem/namespaces/1"
	echo 1 >"$subsystem/attr_allow_any_host"
	echo -n "$2" >"$subsystem/namespaces/1/device_path"
	echo 1 >"$subsystem/namespaces/1/enable"
}

# nvmet_listen PORT_ID rdma|tcp ADDRESS NAME: offer that subsystem at ADDRESS:4420.
nvmet_listen() {
	local port=$NVMET/ports/$1

	mkdir "$port"
	echo "$2" >"$port/addr_trtype"
	echo ipv4 >"$port/addr_adrfam"
	echo "$3" >"$port/addr_traddr"
	echo 4420 >"$port/addr_trsvcid"
	nvmet_port_on "$1" "$4"
}

# nvmet_port_on PORT_ID NAME, and nvmet_port_off. A port listens while it has a subsystem.
nvmet_port_on() {
	ln -s "$NVMET/subsystems/$NQN:$2" "$NVMET/ports/$1/subsystems/"
}

nvmet_port_off() {
	rm "$NVMET/ports/$1/subsystems/$NQN:$2"
}

# nvme_connect NAME rdma|tcp ADDRESS [OPTION=VALUE,...]: print the controller, as nvme0.
nvme_connect() {
	local options=nqn=$NQN:$1,transport=$2,traddr=$3,trsvcid=4420 reply

	{
		echo "$options,hostnqn=$NQN:host,hostid=00000000-0000-0000-0000-000000000001,reconnect_delay=1${4:+,$4}" >&0 &&
			read -r reply
	} <>/dev/nvme-fabrics || return
	reply=${reply#instance=}
	echo "nvme${reply%%,*}"
}

# nvme_path CTRL: its namespace under /sys/block: nvme0c0n1, or nvme0n1 without multipath.
nvme_path() {
	local path

	wait_for 60 compgen -G "/sys/class/nvme/$1/nvme*n1" >/dev/null
	path=$(compgen -G "/sys/class/nvme/$1/nvme*n1")
	echo "${path##*/}"
}

# nvme_disk CTRL: the device to open. It appears some time after the connect.
nvme_disk() {
	local disk

	disk=$(nvme_path "$1")
	[[ $disk != *c* ]] || disk=${disk%c*}n1
	wait_for 60 test -b "/dev/$disk"
	echo "/dev/$disk"
}

# nvme_is CTRL live|resetting|connecting
nvme_is() {
	[ "$(<"/sys/class/nvme/$1/state")" = "$2" ]
}

nvme_disconnect() {
	echo 1 >"/sys/class/nvme/$1/delete_controller"
}

# Disconnect every controller, and empty the target. Mend the wire and the disk first.
nvme_down() {
	local path

	for path in /sys/class/nvme/*/delete_controller; do
		[ ! -e "$path" ] || echo 1 >"$path"
	done
	rm -f $NVMET/ports/*/subsystems/*
	for path in "$NVMET"/{ports/*,subsystems/*/namespaces/*,subsystems/*}; do
		[ ! -d "$path" ] || rmdir "$path"
	done
}
