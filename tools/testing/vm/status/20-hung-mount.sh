# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The server's disk stops under three writers, alone and then beside I/O that goes on.

guest() {
	local file writers=()

	mkdir -p /run/nfs /run/other
	nfs_mount_disk
	mount -t nfs -o vers=3,proto=rdma,port=20049,nolock "$ADDR:/run/export" /run/other
	write_blocks /run/other/file 1
	ls -l /run/nfs >/dev/null
	dmsetup suspend disk --noudevsync --nolockfs
	for file in 1 2 3; do
		write_blocks /run/nfs/$file 1 &
		writers+=($!)
	done
	wait_for 60 blocked 3 nfsd
	cd /run/nfs || return
	look root
	look_as_nobody nobody
	read_out root
	cd "$SCENARIO_DIR" || return
	cat /sys/kernel/debug/sunrpc/rpc_clnt/*/tasks >tasks

	fio --name=beside --filename=/run/other/file --size=4k --rw=read --direct=1 --time_based \
		--runtime=300 --output=/dev/null &
	wait_for 120 sh -c 'grep -Eq "READ: [0-9]{2}" /proc/self/mountstats'
	look beside
	kill $!
	wait $! || true

	dmsetup resume disk --noudevsync
	wait "${writers[@]}"
	look resumed
	umount /run/nfs /run/other
}

verify() {
	local name xid

	assert_eq "$(count WRITE tasks)" 3 "the kernel's own list of WRITEs"
	for name in root nobody beside; do
		verdict $name STALL 1
		holds $name 'faults | map(select(.kind == "unanswered") | [.party, .pending]) ==
			[["unknown", 3], ["server", 3]]'
		holds $name 'faults[0].evidence | any(contains("/run/nfs"))'
		holds $name '[.blocked_threads[] | select(.name == "dd")] | length == 3'
	done
	while read -r xid; do
		assert_grep "WRITE xid $(printf 0x%08x "$xid")" root.txt
	done < <(awk '/WRITE/ { print $5 }' tasks)
	verdict resumed OK 0
}
