#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Traces that hold only the connection manager's events.

load ../streams/common

# cm PORT EVENT...: a client's events, a second apart, in the trace "t".
cm() {
	local event time=0

	for event in "${@:2}"; do
		echo "kworker/0:1-9 [000] ..... $((++time)).000000: cm_event_handler: cm.id=3" \
			"src=192.0.2.2:40000 dst=192.0.2.1:$1 tos=0 $event"
	done >t
}

@test "failed connects are one finding, which ends with the good one" {
	finding connect_failed '.recovered and (.summary | test("^3 connects.*ADDR_ERROR.*ENODEV"))' \
		"$TRACES/field/cm-only.txt"
}

@test "a reject is decoded, InfiniBand's and iWARP's" {
	cm 7471 'ADDR_RESOLVED (0/0)' 'REJECTED (8/8)'
	finding connect_rejected '(.recovered | not) and (.summary | test("nothing listens"))' t
	cm 7471 'ADDR_RESOLVED (0/0)' 'REJECTED (8/-111)'
	finding connect_rejected '.summary | test("ECONNREFUSED")' t
}

@test "a storage server that hangs up is a fault, and a program that does is none" {
	cm 20049 'ADDR_RESOLVED (0/0)' 'ESTABLISHED (9/0)' 'DISCONNECTED (10/0)'
	faults connection_lost:peer_closed t
	cm 7471 'ADDR_RESOLVED (0/0)' 'ESTABLISHED (9/0)' 'DISCONNECTED (10/0)'
	run -3 rdmatrace diagnose t
}

@test "ib_cma's events alone show a request that nobody answered" {
	echo 'kworker/0:1-9 [000] ..... 5.000000: icm_mad_send_err: state=REQ_SENT completion status=RESP_TIMEOUT_ERR' >t
	finding connect_failed '.summary | test("RESP_TIMEOUT_ERR")' t
}

@test "RNBD's failed map is a fault only if it is the network's" {
	echo 'bash-9 [000] ..... 5.000000: rnbd_clt_map_failed: error=-113 sessname=a pathname=/dev/sda' >t
	faults connect_failed t
	sed -i s/-113/-2/ t
	faults - t
}
