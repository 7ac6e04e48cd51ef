# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For scenarios that test the command: record, load and inject faults in a guest.

# shellcheck disable=SC2034
NFS_EVENTS=(-e rpcrdma -e sunrpc -e rdma_cma)
# shellcheck disable=SC2034
RNBD_EVENTS=(-e rnbd_clt -e rnbd_srv -e rtrs_clt -e rtrs_srv -e rdma_cma -e block)
TRACING=/sys/kernel/tracing

# trace-cmd copies all of kallsyms into each file, which takes seconds here.
trim_symbols() {
	grep -E ' [tT] .*\[(sunrpc|nfs|nfsv3|nfsv4|nfsd|rpcrdma|rtrs_core)\]' /proc/kallsyms >/run/kallsyms
	mount --bind /run/kallsyms /proc/kallsyms
}

# record_start TRACE_CMD_OPTION...
record_start() {
	rm -f /run/started /run/stop
	mkfifo /run/started /run/stop
	trace-cmd record -o /run/trace.dat -b 8192 -s 100000 -i "$@" \
		sh -c 'echo >/run/started; read -r line </run/stop' >/run/record.log 2>&1 &
	recorder=$!
	trap '[ -z "$recorder" ] || record_stop failed.dat' EXIT
	read -r </run/started
}

# record_stop [FILE]
record_stop() {
	local pid=$recorder

	recorder=''
	echo >/run/stop
	wait "$pid"
	cp /run/trace.dat "$SCENARIO_DIR/${1:-trace.dat}"
}

mark() {
	echo "$*" >$TRACING/trace_marker
}

# write_blocks FILE COUNT [SIZE] and read_blocks: direct I/O, a block at a time.
write_blocks() {
	dd if=/dev/zero of="$1" count="$2" bs="${3:-4k}" oflag=direct conv=notrunc status=none
}

read_blocks() {
	dd if="$1" of=/dev/null count="$2" bs="${3:-4k}" iflag=direct status=none
}

# What the faults are judged against.
normal_io() {
	write_blocks "$1" 40
	read_blocks "$1" 20
}

# Two devices with a wire between them. A qdisc added under load can kill a queue pair.
faulty_wire_up() {
	wire_up
	tc qdisc add dev rdma0 root netem limit 10000
	tc qdisc add dev rdma1 root netem limit 10000
}

# wire [NETEM_OPTION...]: in both directions. Without options, it is sound again.
wire() {
	tc qdisc change dev rdma0 root netem limit 10000 "$@"
	tc qdisc change dev rdma1 root netem limit 10000 "$@"
	mark "wire: ${*:-sound}"
}

# /dev/dm-0, a RAM disk whose behaviour disk() changes.
faulty_disk_up() {
	modprobe -a dm-delay
	[ -b /dev/ram0 ] || modprobe brd rd_nr=1 rd_size=131072
	dmsetup create disk --noudevsync --table '0 65536 linear /dev/ram0 0'
}

# disk sound|failing|slow WRITE_DELAY_MS
disk() {
	local target='linear /dev/ram0 0'

	case $1 in
	slow) target="delay /dev/ram0 0 0 /dev/ram0 0 $2" ;;
	failing) target=error ;;
	esac
	dmsetup reload disk --table "0 65536 $target"
	dmsetup resume disk --noudevsync --nolockfs
	mark "disk: $*"
}

# counter DEVICE NAME, and counter_above DEVICE NAME VALUE
counter() {
	cat "/sys/class/infiniband/$1/ports/1/$2"
}

counter_above() {
	[ "$(counter "$1" "$2")" -gt "$3" ]
}

# Our rpcrdma, with every module that a mount would load later.
nfs_load() {
	load_module "$MODULES/rpcrdma.ko"
	modprobe -a nfsv3 nfsv4 nfsd
}

nfsd_stop() {
	echo 0 >/proc/fs/nfsd/threads
}

nfsd_start() {
	rpc.nfsd --rdma=20049 4
}

# Mounts the file system on /dev/dm-0.
nfs_mount_disk() {
	mkdir -p /run/nfs
	mount -t nfs -o vers=3,proto=rdma,port=20049,nolock "$ADDR:/run/disk" /run/nfs
}

# Block events do not name the driver, so keep the number that tells its disks.
note_rnbd_major() {
	awk '$2 == "rnbd" { print $1 }' /proc/devices >"$SCENARIO_DIR/rnbd-major"
}

# rnbd_map_device DEVICE [PATH...]: as /dev/rnbd0.
rnbd_map_device() {
	local device=$1

	shift
	[ $# -gt 0 ] || set -- "ip:$PEER,ip:$ADDR"
	echo "sessname=$SCENARIO ${*/#/path=} device_path=$device" >/sys/class/rnbd-client/ctl/map_device
}

rnbd_unmap_device() {
	echo normal >/sys/block/rnbd0/rnbd/unmap_device
	[ -n "${ROLE:-}" ] || wait_for 60 test ! -e "/sys/class/rtrs-server/$SCENARIO"
}

# recorder_start [OPTION...]: as record_start, but with "rdmatrace record".
recorder_start() {
	rm -f /run/started /run/stop
	mkfifo /run/started /run/stop
	rdmatrace record -f -o /run/trace.dat "$@" -- \
		sh -c 'echo >/run/started; read -r line </run/stop' >/run/record.log 2>&1 &
	recorder=$!
	trap '[ -z "$recorder" ] || record_stop failed.dat; cp /run/record.log "$SCENARIO_DIR"' EXIT
	read -r </run/started
}

# Exports an ext4 on /dev/dm-0 as /run/disk, with the files 1 to 12.
export_faulty_disk() {
	local file

	faulty_disk_up
	modprobe ext4
	modprobe -q crc32c_generic || true
	mkfs.ext4 -q -O ^has_journal,^metadata_csum -E lazy_itable_init=0 /dev/dm-0
	mkdir /run/disk
	mount /dev/dm-0 /run/disk
	exportfs -o rw,sync,insecure,no_root_squash,no_subtree_check,fsid=1 192.0.2.0/24:/run/disk
	# Written already, so that a WRITE costs no block allocation.
	for file in /run/disk/{1..12}; do
		write_blocks "$file" 1 256k
	done
}

# mountstat FILE OP COLUMN: 2 is operations, 3 transmissions, 9 milliseconds in all.
mountstat() {
	awk -v op="$2:" -v column="$3" '$1 == op { sum += $column } END { print sum + 0 }' "$1"
}
