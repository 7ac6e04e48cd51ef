# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Set-up steps for a guest: source /src/scripts/lab/guest.sh and call those you need.
# Every address here exists only inside the lab.

ADDR=192.0.2.1 PEER=192.0.2.2
RELEASE=$(uname -r)
MODULES=/src/build/modules/$RELEASE
# shellcheck disable=SC2034
STOCK_MODULES=/src/build/stock/$RELEASE

# wait_for SECONDS COMMAND...: poll until COMMAND succeeds.
wait_for() {
	local limit=$1 deadline=$((SECONDS + $1))

	shift
	until "$@"; do
		if ((SECONDS > deadline)); then
			echo "still false after $limit s: $*" >&2
			return 1
		fi
		sleep 0.2
	done
}

# In a pair of guests, "await NAME [SECONDS]" returns once either has run "signal NAME".
signal() {
	: >"/mnt/.signals/${SCENARIO:-}.$1"
}

await() {
	wait_for "${2:-300}" test -e "/mnt/.signals/${SCENARIO:-}.$1"
}

# load_module FILE [PARAMETER...]: insmod, after the kernel's modules that FILE needs.
load_module() {
	local needs

	needs=$(modinfo -F depends "$1")
	# shellcheck disable=SC2086
	[ -z "$needs" ] || modprobe -qa ${needs//,/ } || true
	insmod "$@"
}

# A soft-RoCE device, rxe0, on the interface rdma0. That is one end of a veth pair at
# $ADDR or, with two guests, the card that joins the server at $ADDR to the client at $PEER.
rdma_up() {
	local address=$ADDR

	modprobe -a rdma_rxe rdma_ucm ib_uverbs
	# Before Linux 6.14, soft-RoCE takes its checksum from this module.
	modprobe -q crc32_generic || true
	ip link set lo up
	if [ -n "${ROLE:-}" ]; then
		[ "$ROLE" = server ] || address=$PEER
		modprobe virtio_net
		ip link set eth0 name rdma0
	else
		modprobe veth
		ip link add rdma0 type veth peer name rdma1
		ip link set rdma1 mtu 9000 up
	fi
	ip addr add "$address/24" dev rdma0
	ip link set rdma0 mtu 9000 up
	rdma link add rxe0 type rxe netdev rdma0
	# The RDMA core misses an ARP reply that arrives before it has queued its request,
	# and then waits until the connect times out. The cards' addresses are set in "boot".
	case ${ROLE:-} in
	client) ip neigh replace $ADDR lladdr 52:54:00:00:00:01 dev rdma0 ;;
	server) ip neigh replace $PEER lladdr 52:54:00:00:00:02 dev rdma0 ;;
	esac
}

# In place of rdma_up in a single guest: also rxe1 at $PEER, whose packets really cross
# the veth pair, so that netem on rdma0 and rdma1 acts on them. A single rxe device
# loops its packets back inside the driver and passes no qdisc.
wire_up() {
	local dev

	rdma_up
	modprobe sch_netem
	ip addr add $PEER/24 dev rdma1
	rdma link add rxe1 type rxe netdev rdma1
	for dev in all rdma0 rdma1; do
		echo 1 >/proc/sys/net/ipv4/conf/$dev/accept_local
		echo 0 >/proc/sys/net/ipv4/conf/$dev/rp_filter
	done
	ip rule add pref 100 lookup local
	ip rule del pref 0
	ip rule add pref 10 iif lo to $ADDR lookup 101
	ip rule add pref 11 iif lo to $PEER lookup 102
	ip route add $ADDR dev rdma1 src $PEER table 101
	ip route add $PEER dev rdma0 src $ADDR table 102
	# ARP between two addresses of one host takes half a minute.
	ip neigh replace $ADDR lladdr "$(</sys/class/net/rdma0/address)" dev rdma1
	ip neigh replace $PEER lladdr "$(</sys/class/net/rdma1/address)" dev rdma0
	# veth receives on the sender's processor, so two senders would reorder packets.
	for dev in rdma0 rdma1; do
		echo 1 >/sys/class/net/$dev/queues/rx-0/rps_cpus
	done
}

# nfsd exporting the tmpfs /run/export over RDMA, with the stock rpcrdma unless one is loaded.
nfs_serve() {
	modprobe nfsd
	[ -d /sys/module/rpcrdma ] || modprobe rpcrdma
	mkdir -p /run/export /var/lib/nfs/v4recovery
	mount -t tmpfs tmpfs /run/export
	mount -t nfsd nfsd /proc/fs/nfsd
	touch /var/lib/nfs/{etab,rmtab}
	rpcbind
	exportfs -o rw,insecure,no_root_squash,no_subtree_check,fsid=0 192.0.2.0/24:/run/export
	rpc.mountd
	rpc.nfsd --grace-time 10 --lease-time 10 --rdma=20049 4
	# The newest kernels refuse this where they keep no list of clients to wait for.
	echo Y >/proc/fs/nfsd/v4_end_grace || true
}

# nfs_mount VERSION [OPTIONS]: mount that export on /run/nfs.
nfs_mount() {
	local path=/

	[ "$1" != 3 ] || path=/run/export
	mkdir -p /run/nfs
	mount -t nfs -o "vers=$1,proto=rdma,port=20049,nolock${2:+,$2}" $ADDR:$path /run/nfs
}

# rnbd_load [DIR]: load a RAM disk, and the RTRS and RNBD modules in DIR (default: ours).
rnbd_load() {
	local dir=${1:-$MODULES}

	modprobe -a rdma_cm
	modprobe brd rd_nr=1 rd_size=131072
	insmod "$dir/rtrs-core.ko"
	insmod "$dir/rtrs-server.ko" sess_queue_depth=32
	insmod "$dir/rtrs-client.ko"
	insmod "$dir/rnbd-server.ko"
	insmod "$dir/rnbd-client.ko"
}

# Map the server's RAM disk as /dev/rnbd0.
rnbd_map() {
	echo "sessname=lab path=ip:$ADDR device_path=/dev/ram0" >/sys/class/rnbd-client/ctl/map_device
}

# rnbd_up [DIR]
rnbd_up() {
	rnbd_load "$@"
	rnbd_map
}
