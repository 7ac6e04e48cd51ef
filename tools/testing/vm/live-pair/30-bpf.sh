# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# On BPF, a server alone and a client alone each count what fio did, and name NFSv4's operations.
# Both see a call that hangs on the server, and the client says that its timeout cut the connection.
# It also names the completion that fails when every packet is lost.

TIMEOUT=600
# shellcheck source=tools/testing/lib/bpf.sh
. "$SUITE_DIR/../../lib/bpf.sh"

server() {
	local version

	[ -e /run/export/data ] || nfs_serve
	head -c 2M /dev/urandom >/run/export/data
	modprobe -a loop ext4 crc32c_generic
	truncate -s 16M /run/disk.img
	mkfs.ext4 -q -O ^has_journal /run/disk.img
	mkdir /run/export/disk
	mount -o loop /run/disk.img /run/export/disk
	: >/run/export/disk/data
	exportfs -o rw,insecure,no_root_squash,no_subtree_check,fsid=7 192.0.2.0/24:/run/export/disk
	watch server --source bpf --threshold slow_server=20s --threshold slow_network=20s
	snapshot server server.0
	signal serving
	for version in 3 4.2; do
		await "done-$version"
		snapshot server "server.$version"
		signal "counted-$version"
	done
	await mounted
	fsfreeze -f /run/export/disk
	signal frozen
	await_finding server unanswered
	await timed-out
	fsfreeze -u /run/export/disk
	await_finding server connection_lost
	await unmounted
	stop server
	signal stopped
}

guest() {
	local version

	modprobe rpcrdma
	watch client --source bpf
	await serving
	snapshot client client.0
	for version in 3 4.2; do
		nfs_mount $version
		parallel_io /run/nfs/data $version.fio
		snapshot client client.$version
		umount /run/nfs
		signal done-$version
		await counted-$version
	done
	mount -t nfs -o vers=3,proto=rdma,port=20049,nolock,timeo=100 "$ADDR:/run/export/disk" /run/nfs
	signal mounted
	await frozen
	dd if=/dev/zero of=/run/nfs/data bs=4k count=1 oflag=direct conv=notrunc,nocreat status=none &
	await_finding client unanswered
	await_finding client connection_lost
	signal timed-out
	wait $!
	umount /run/nfs

	# Soft-RoCE names the error only for a call that has no MR.
	impatiently nfs_mount 3
	modprobe sch_netem
	tc qdisc add dev rdma0 root netem loss 100%
	mkdir /run/nfs/unheard &
	await_lines 1 '^connection_lost .*RETRY_EXC_ERR' client.out || true
	tc qdisc del dev rdma0 root
	wait $!
	stop client
	umount /run/nfs
	signal unmounted
	await stopped
}

verify() {
	local side

	for side in client server; do
		assert_grep '^Source: BPF for nfs(;|$)' $side.out
		assert_metrics_match_fio $side.0 $side.3 nfs 3.fio
		assert_metrics_match_fio $side.3 $side.4.2 nfs 4.2.fio
		refute_grep 'kind="connection_lost".* [1-9]' $side.4.2
	done
	assert_eq "$(stages_of client.4.2 WRITE)" "client_finish client_queue remote"
	assert_eq "$(stages_of server.4.2 WRITE)" "rdma_read server_execute server_queue"
	assert_grep 'op="EXCHANGE_ID"' server.4.2
	refute_grep 'requests_total.*op="(COMPOUND|PUTFH|UNKNOWN)"\} [1-9]' server.4.2
	assert_grep '^[0-9a-f-]+ +WRITE +>.* pending +server_execute' server.out
	assert_grep '^[0-9a-f-]+ +WRITE +>.* pending +remote +dd' client.out
	assert_grep '^connection_lost .*timed out' client.out
	assert_grep '^connection_lost .*RETRY_EXC_ERR' client.out
}
