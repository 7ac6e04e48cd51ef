# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# RNBD steps for a guest, on top of scripts/lab/guest.sh.

RNBD_SYSTEMS=(rnbd_clt rtrs_clt rtrs_srv rnbd_srv)
RNBD_LOCAL=192.0.2.3

# rnbd_insmod DIR [PARAMETER...]: load the five modules in $MODULES or $STOCK_MODULES,
# with parameters for rtrs-server. The two builds can't be mixed in one guest.
rnbd_insmod() {
	local dir=$1

	shift
	[ -d /sys/module/rdma_cm ] || modprobe rdma_cm
	insmod "$dir/rtrs-core.ko"
	insmod "$dir/rtrs-server.ko" sess_queue_depth=32 "$@"
	insmod "$dir/rtrs-client.ko"
	insmod "$dir/rnbd-server.ko"
	insmod "$dir/rnbd-client.ko"
}

# Unload those that are loaded. This unmaps every disk.
rnbd_rmmod() {
	local module

	for module in rnbd_client rnbd_server rtrs_client rtrs_server rtrs_core; do
		[ ! -d /sys/module/$module ] || rmmod $module
	done
}

# rnbd_attach SESSION DEVICE [OPTION...]: map the server's DEVICE as the first free
# /dev/rnbdN. The options are those of map_device; the default is one path, to $ADDR.
rnbd_attach() {
	local session=$1 device=$2

	shift 2
	echo "sessname=$session device_path=$device ${*:-path=ip:$ADDR}" \
		>/sys/class/rnbd-client/ctl/map_device
}

# rnbd_detach DISK [force]
rnbd_detach() {
	echo "${2:-normal}" >"/sys/block/$1/rnbd/unmap_device"
}

# rnbd_attach_two_paths SESSION DEVICE: after wire_up, map with two paths that take turns.
# The one to $ADDR crosses the wire; the one to $RNBD_LOCAL stays inside rxe1.
rnbd_attach_two_paths() {
	ip addr replace $RNBD_LOCAL/24 dev rdma1
	# Adding a qdisc under load can kill a queue pair, so have it in place.
	rnbd_wire_loss 0
	rnbd_attach "$1" "$2" "path=ip:$PEER,ip:$ADDR path=ip:$RNBD_LOCAL,ip:$RNBD_LOCAL"
	echo round-robin >"/sys/class/rtrs-client/$1/mpath_policy"
}

# rnbd_wire_loss PERCENT
rnbd_wire_loss() {
	tc qdisc replace dev rdma0 root netem loss "$1%"
	tc qdisc replace dev rdma1 root netem loss "$1%"
}

# rnbd_path client|server SESSION [SERVER_ADDRESS]: print a path's folder in sysfs.
rnbd_path() {
	echo "/sys/class/rtrs-$1/$2/paths/"*"@ip:${3:-$ADDR}"
}

# Succeed once the server has freed every path.
rnbd_server_idle() {
	! compgen -G '/sys/class/rtrs-server/*' >/dev/null
}

# rnbd_signal Y|N: whether memory registrations are signalled.
rnbd_signal() {
	echo "$1" >/sys/module/rtrs_client/parameters/signal_fastreg
	echo "$1" >/sys/module/rtrs_server/parameters/signal_fastreg
}

# A 32 MiB /dev/sda with a write cache, FUA, discard and write-zeroes.
rnbd_scsi_disk() {
	modprobe sd_mod
	modprobe scsi_debug dev_size_mb=32 lbpu=1 lbpws=1 delay=0
	wait_for 60 test -b /dev/sda
}
