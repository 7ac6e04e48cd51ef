#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The libfabric hook over tcp, with the system's libfabric and with conda-forge's 2.x.

set -o pipefail

setup() {
	TOP=$(realpath "$BATS_TEST_DIRNAME/../../..")
	# shellcheck source=tools/testing/lib/assert.sh
	. "$TOP/tools/testing/lib/assert.sh"
	# shellcheck source=tools/testing/probes/lib.sh
	. "$TOP/tools/testing/probes/lib.sh"
	cd "$BATS_TEST_TMPDIR" || return
}

# In a network of its own, since fi_pingpong listens on every address.
record() {
	unshare -rn true || skip "cannot make a private network namespace"
	rm -rf trace
	# shellcheck disable=SC2016
	"$TOP/build/bin/rdmatrace" record --fabric -o trace -- \
		unshare -rn sh -c 'ip link set lo up && exec "$@"' - "$@" >output
	decode trace
	expect 0 unhooked
}

use_libfabric2() {
	local folder=$TOP/build/libfabric2/lib

	[ -e "$folder/libfabric.so.1" ] || skip "make found no libfabric 2.x: it needs micromamba"
	library=(env "LD_LIBRARY_PATH=$folder")
	"${library[@]}" "$PROGRAMS/fabric_cases" version - - | grep -x '2\..*'
}

pingpong() {
	record "${library[@]}" "$TOP/tools/testing/probes/pair" \
		fi_pingpong -I 50 -S 1024 "$@" -- fi_pingpong -I 50 -S 1024 "$@" 127.0.0.1
}

# expect_pingpong SEND RECV [INJECTED]
# fi_pingpong ends with one more message each way, whose send alone has a context.
expect_pingpong() {
	local pid refused

	for pid in "$(<server.pid)" "$(<client.pid)"; do
		refused=$(matching op_failed "pid=$pid" layer=0 "op=$1" | wc -l)
		expect $((51 + refused)) op "pid=$pid" layer=0 "op=$1"
		expect 51 op "pid=$pid" layer=0 "op=$2"
		expect $((101 - ${3:-0})) completion "pid=$pid" layer=0 context=0x0
		expect $((102 - ${3:-0})) completion "pid=$pid" layer=0
		expect 1 ep_close "pid=$pid" layer=0
	done
	expect_completed fabric "$1" 102
	expect_completed fabric "$2" 102
	expect_failures
}

@test "fi_pingpong on a connected endpoint, under another hook and over it" {
	for hooks in 'noop' 'rdmatrace;noop'; do
		FI_HOOK=$hooks pingpong -p tcp -e msg
		expect_pingpong SEND RECV
		expect 2 cm_event type=CONNECTED
		expect 0 op layer=1
	done
}

@test "tagged fi_pingpong over ofi_rxm, with the layer beneath told apart" {
	pingpong -p 'tcp;ofi_rxm' -e rdm -m tagged
	# In libfabric 1.11, it injects these, and so they have no completion.
	expect_pingpong TSEND TRECV "$(pkg-config --max-version=1.11.99 libfabric && echo 50)"
	assert_ge "$(matching op layer=1 'parent_id=[1-9][0-9]*' | wc -l)" 102
}

@test "every form of transfer, its completion, and an error completion" {
	record "$PROGRAMS/fabric_cases" forms 'tcp;ofi_rxm' 127.0.0.1
	expect_fabric_output
}

@test "selective completion" {
	record "$PROGRAMS/fabric_cases" selective 'tcp;ofi_rxm' 127.0.0.1
	expect 1 completion layer=0
	assert_eq "$(values completes op layer=0 context=0x1 | sort -u)" 0
	assert_eq "$(values completes op layer=0 context=0x2 | sort -u)" 1
}

@test "the contexts of a scalable endpoint" {
	record "$PROGRAMS/fabric_cases" scalable sockets 127.0.0.1
	expect_fabric_output
}

@test "the hook works without the preload, and a mistyped name is reported" {
	record env -u LD_PRELOAD "$PROGRAMS/fabric_cases" forms 'tcp;ofi_rxm' 127.0.0.1
	expect_fabric_output
	expect 1 process_exit
	pkg-config --atleast-version=1.13 libfabric || skip "this libfabric starts the probes as it loads them"
	# shellcheck disable=SC2016
	run "$TOP/build/bin/rdmatrace" record --fabric -o other -- env -u LD_PRELOAD FI_HOOK=typo \
		unshare -rn sh -c 'ip link set lo up && "$@"' - \
		"$PROGRAMS/fabric_cases" selective 'tcp;ofi_rxm' 127.0.0.1
	[[ $status == 0 && $output == *'nothing was traced'* ]]
}

@test "libfabric 2.x: fi_pingpong" {
	use_libfabric2
	pingpong -p tcp -e msg
	expect_pingpong SEND RECV
}

@test "libfabric 2.x: every form of transfer, on tcp's own datagrams and over ofi_rxm" {
	use_libfabric2
	for provider in tcp 'tcp;ofi_rxm'; do
		record "${library[@]}" "$PROGRAMS/fabric_cases" forms "$provider" 127.0.0.1
		expect_fabric_output
		expect 2 ep_open layer=0 "provider=$provider"
	done
}
