# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Every protocol is in use and well.

guest() {
	local server client

	nfs_mount 4.2
	mkdir -p '/run/by tcp'
	mount -t nfs -o vers=3,proto=tcp,nolock "$ADDR:/run/disk" '/run/by tcp'
	rnbd_map_device /dev/dm-1
	nvmet_export lab /dev/dm-1
	nvmet_listen 1 rdma "$ADDR" lab
	nvme_path "$(nvme_connect lab rdma "$ADDR")"
	rping -s -a "$ADDR" -p 7174 &
	server=$!
	wait_for 60 sh -c 'rdma resource show cm_id | grep -q "LISTEN.*rping"'
	rping -c -a "$ADDR" -p 7174 &
	client=$!
	wait_for 60 has_two_qps RTS rping
	look running --pid "$client"
	kill -STOP "$client" "$server"
	echo "$client" >pid

	{ lsmod | cut -d' ' -f1; cat /proc/mounts; ls /sys/kernel/tracing/instances; } >before
	look root
	look_as_nobody nobody --pid "$client"
	look other --pid 1
	look redacted --redact
	read_out root --pid "$client"
	{ lsmod | cut -d' ' -f1; cat /proc/mounts; ls /sys/kernel/tracing/instances; } >after
	rdma -j resource show qp >qps.json
	rdma -j resource show mr >mrs.json
	rdma -j resource show cm_id >cm_ids.json
	ibv_devinfo -d rxe0 >devinfo

	kill -KILL "$server" "$client"

	fio --name=deep --filename=/run/nfs/file --size=8m --bs=64k --rw=randwrite --direct=1 \
		--ioengine=libaio --iodepth=16 --time_based --runtime=300 --output=/dev/null &
	wait_for 120 sh -c 'grep -Eq "WRITE: [0-9]{2}" /proc/self/mountstats'
	# At any one instant, fio may have had all its replies and not yet sent more.
	for instant in 1 2 3; do
		look busy$instant
	done
	kill $!
	wait || true

	nvme_down
	rnbd_unmap_device
	umount /run/nfs '/run/by tcp'
}

verify() {
	local pid name

	pid=$(<pid)
	# Only its CM id says which module a queue pair is for.
	jq -c --slurpfile ids cm_ids.json 'map(. as $qp |
		first(($ids[0][] | select(.ifname == $qp.ifname and .lqpn == $qp.lqpn)), $qp) |
		[.ifname, .comm, .pid]) | group_by(.) | map(.[0] + [length])' qps.json >qp-owners
	verdict ../setup/no-device "NO DATA" 3
	verdict root OK 0
	verdict nobody OK 0
	verdict other "NO MATCH" 3
	diff before after
	holds nobody '[.unseen[].what] == ["the kernel'\''s log"] and .log == [] and
		(.tracing[0] | .possible == false and .how == "needs root")'
	holds root '.unseen == [] and (.tracing[0] | .what == "NFS" and .possible)'
	holds root ".ports[0] | .name == \"rxe0/1\" and .state == \"ACTIVE\" and .interface == \"rdma0\" and
		.interface_mtu == 9000 and .mtu == $(awk '/active_mtu/ { print $2 }' devinfo)"

	for name in root nobody; do
		holds $name 'row("mount") | map([.name, .transport, .peer]) ==
			[["/run/by tcp", "tcp", "192.0.2.1"], ["/run/nfs", "rdma", "192.0.2.1"]]'
		holds $name 'any(.findings[]; .cause == "bypassed" and (.summary | endswith("/run/by tcp")))'
		holds $name 'row("export") | map(.name) == ["/run/disk", "/run/export", "dm-1"]'
		holds $name '[.storage[] | select(.up) | [.protocol, .name, .peer]] == [
			["nfs", "192.0.2.1", "192.0.2.1"], ["rnbd", "10-healthy", "192.0.2.1"],
			["nvme", "nvme0", "192.0.2.1"]]'
		holds $name 'row("namespace")[0].name == "/dev/dm-1" and row("disk")[0].name == "rnbd0"'
		assert_eq "$(jq -c '[.owners[] | select(.qps > 0) | [.device, .name, .pid, .qps]] | sort' $name.json)" \
			"$(<qp-owners)" QPs
		assert_eq "$(jq -c '[.owners[] | select(.mrs > 0) | [.device, .name, .pid, .mrs]] | sort' $name.json)" \
			"$(jq -c 'map([.ifname, .comm, .pid]) | group_by(.) | map(.[0] + [length])' mrs.json)" MRs
		assert_eq "$(jq '[.connections[].qps] | add' $name.json)" \
			"$(jq 'map(select(.lqpn and (.pid | not))) | length' cm_ids.json)" connections
	done
	assert_eq "$(jq -c '.qps | map([.number, .peer_number, .state, .peer, .peer_port, .packets_sent])' nobody.json)" \
		"$(jq -c "map(select(.pid == $pid) | [.lqpn, .rqpn, .state, \"192.0.2.1\", 7174, 0])" qps.json)"
	holds running '.qps[0].packets_sent > 0 and .qps[0].packets_received > 0'
	jq -s '{ storage: map(.storage[]), findings: map(.findings[]) }' busy?.json >busy.json
	holds busy 'row("server") | length == 3 and any(.in_flight > 0) and all(.stuck == 0)'
	assert_grep '^OK .*moved no packet' root.txt
	refute_grep '192\.0\.2|/run/|by tcp|rping|10-healthy|test\.lab|"lab"|rxe[01]|rdma[01]' redacted.json
}
