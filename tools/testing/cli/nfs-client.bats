#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The NFS client: the events of each kernel, and faults that only it sees.
# shellcheck disable=SC2016,SC2154

load ../streams/common

KERNELS=(current 5.15 5.10 rhel8.3 5.4 vast)

story() {
	"$ROOT/tools/testing/streams/nfs-client" "$@"
}

# on_each_kernel STORY FILTER [KERNEL...]: the filter is true of the report, however it is printed.
on_each_kernel() {
	for kernel in "${KERNELS[@]}" "${@:3}"; do
		for form in printed raw; do
			echo "$kernel $form"
			story "$1" "$kernel" "$form" | rdmatrace report --json - | holds "$2"
		done
	done
}

@test "Linux 5.10's recordings give mountstats' counts and the injected faults, also as text" {
	for name in healthy-v4 nfsd-restart retry-exceeded; do
		cp "$TRACES/kernels/5.10-$name.dat" .
		as_text "kernels/5.10-$name.dat" >"5.10-$name.txt"
	done
	for form in dat txt; do
		rdmatrace report --json "5.10-healthy-v4.$form" | holds '
			def done($op): .operations[] | select(.op == $op).completed;
			done("READ") == 28 and done("WRITE") == 48 and (.connections | length) == 1 and
			(.memory_regions.nfs | .registered == .released and .held_ns.count > 28)'
		faults - "5.10-healthy-v4.$form"
		faults connect_rejected,connection_lost:peer_closed "5.10-nfsd-restart.$form"
		finding connection_lost '.summary | contains("RETRY_EXC_ERR on a client Send")' "5.10-retry-exceeded.$form"
	done
}

@test "made up: each kernel's healthy work and unmount are read in full" {
	on_each_kernel healthy '.findings == [] and .requests.completed == 6 and .requests.pending == 0 and
		(.connections | map([.server.address, .state]) == [range(2) | ["192.0.2.1", "closed"]])' ofed
	on_each_kernel healthy '.memory_regions.nfs | .registered == 6 and .released == 6'
}

@test "made up: the end of another mount of the same server does not close a connection" {
	for name in mount-after-failed-mount failed-mount-beside-work mount-after-unmount; do
		echo "$name"
		on_each_kernel $name '.findings == [] and
			[.connections[] | select(.completed > 0).state] == ["up"]' ofed
	done
}

@test "made up: a slow connect is not the client's delay" {
	story slow-connect | rdmatrace report --json - | holds '.findings | length == 1 and (.[0] |
		.kind == "slow_remote" and .party != "client" and (.summary | contains("3.00 s waiting for a connection")))'
}

@test "made up: a mount over two adapters with equal ids has two connections" {
	on_each_kernel trunked '.findings == [] and .requests.completed == 6 and .memory_regions.nfs.held_peak == 2 and
		(.connections | map(.server.address) == ["192.0.2.1", "198.51.100.1"])'
}

# lost CAUSE: only the second of two connections was lost, for that cause, and came back.
lost() {
	echo '(first(.findings[] | select(.kind == "connection_lost")).cause == "'"$1"'") and
		([.findings[].kind] - ["connection_lost", "connect_rejected"] == []) and
		any(.findings[]; .kind == "connect_rejected") and
		.requests.completed == 8 and .requests.retransmits == 1 and
		(.connections | map([.state, .reconnects]) == [["up", 0], ["up", 1]])'
}

@test "made up: each kernel's failed Send is put on the right connection" {
	on_each_kernel send-error "$(lost completion_error)"' and (tostring | contains("RETRY_EXC_ERR on a client Send"))'
}

@test "made up: so is a failed Receive that only the disconnect can place" {
	on_each_kernel receive-error "$(lost completion_error)"' and (tostring | contains("LOC_LEN_ERR"))'
}

@test "made up: so is a timeout, also with sunrpc's events alone" {
	on_each_kernel timeout "$(lost rpc_timeout)" ofed
}

@test "made up: where a kernel names its transports, text tells them apart as a trace.dat does" {
	KERNELS=(5.10 rhel8.3 5.4 vast)
	on_each_kernel both-lost '(.connections | map([.state, .completed])) == [["lost", 3], ["up", 4]] and
		all(.findings[]; .kind != "blind_spot")'
}

@test "made up: a wait for a send context is no fault, and an MR that cannot be had is one" {
	story no-send-context | faults - -
	story no-memory | finding post_failed '.summary | contains("xprtrdma_frwr_alloc")' -
}

@test "made up: show says where it stops listing a request's events" {
	story resent-for-ever >long.txt
	run -0 rdmatrace show "$(rdmatrace requests --json long.txt | jq -r .id)" long.txt
	[[ $output == *"the limit is 2000 events"* ]]
}

@test "sunrpc's events alone give the counts, and the outage" {
	for trace in healthy-v3:225:- nfsd-restart:162:connect_rejected,connection_lost:unknown \
		awkward/nconnect:88:- awkward/tcp-and-rdma:54:-; do
		IFS=: read -r name count findings <<<"$trace"
		echo "$name"
		as_text "$name.dat" | grep -E ': +(xprt_|rpc_|xs_)' >sunrpc.txt
		rdmatrace report --json sunrpc.txt | holds ".requests.completed == $count and .requests.pending == 0"
		faults "$findings" sunrpc.txt
	done
}

@test "made up: with sunrpc's events alone, a server need not answer to be known as RDMA's" {
	story hung ofed | rdmatrace report --json - |
		holds '.requests.pending == 1 and (.connections | map(.server.port)) == [20050]'
	story hung-until-timeout ofed | rdmatrace report --json - |
		holds '.requests.pending == 1 and any(.findings[]; .cause == "rpc_timeout")'
}

@test "made up: I/O over TCP is not taken for RDMA, and is named" {
	for kernel in current ofed; do
		story beside-tcp $kernel >both.txt
		rdmatrace report --json both.txt | holds '.findings == [] and .requests.completed == 3 and
			(.connections | length) == 1 and .rpcs_over_tcp == 4'
	done
	# These events are the same for both, so nothing is claimed.
	grep -E ': (rpc_|xprt_reserve)' both.txt >thin.txt
	run rdmatrace report thin.txt
	[[ $output == *"NO DATA"* && $output != *"went over TCP"* ]]
}

@test "made up: an RPC that fails or loops before it is sent" {
	story unsent | rdmatrace report --json - | holds '.requests.errors == 1 and .requests.pending == 2 and
		([.findings[] | select(.cause == "transmit_loop").summary] | length == 1 and (.[0] | contains("ENOBUFS")))'
}

@test "made up: rebinding is a fault, unless each bind follows a connect" {
	story rebinding | faults callback_down -
	story bind-after-each-connect | rdmatrace report --json - | holds 'all(.findings[]; .kind != "callback_down")'
}

@test "made up: thousands of transports stay apart" {
	for kernel in current 5.10; do
		story many $kernel | rdmatrace report --json - | holds '.partial == false and
			(.connections | length == 2000) and .requests.completed == 4000'
	done
}
