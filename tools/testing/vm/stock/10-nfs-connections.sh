# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A mount has three connections, and a post fails on the second. Each gets its ports and
# its queue pair, and the loss is put on the right one.

guest() {
	nfs_mount 3 nconnect=3
	read_blocks /run/nfs/file 9
	wait_for 60 has_queue_pairs rxe1 3
	rdma resource show cm_id link rxe1/1 >/run/before
	queue_pairs rxe1 >/run/numbers
	recorder_start
	read_blocks /run/nfs/file 9
	inject rxe1 refuse 2
	read_blocks /run/nfs/file 9
	rdma resource show cm_id link rxe1/1 >/run/after
	record_stop
	umount /run/nfs
	cp /run/{after,before,numbers} .
}

# "QP ADDRESS:PORT" of each connection that the kernel listed.
listed() {
	sed -nE 's/.* lqpn ([0-9]+) .*state CONNECT.* src-addr ([^ ]+) .*/\1 \2/p' "$1" | sort -n
}

verify() {
	local victim

	fired trace.dat xprt_state xprt_drop svc_close
	lost_to trace post_failed
	read_view report trace.dat
	assert_eq "$(reported trace.dat '.connections[] |
		"\(.qp_number) \(.client.address):\(.client.port)"' | sort -n)" \
		"$(listed after)" "queue pairs and ports"
	assert_eq "$(reported trace.dat '[.connections[].client.device] | unique[]')" rxe1 devices
	victim=$(comm -13 <(listed before | sort) <(listed after | sort))
	assert_eq "$(reported trace.dat '.connections[] | select(.reconnects > 0) | .qp_number')" \
		"${victim%% *}" "the one that reconnected"
}
