#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The tools, built with the compiler and libraries of old and new Debians.

load ../common

# use_release SUITE
use_release() {
	ROOT=$("$TOP/scripts/lab/unpack-root" "$1" "$1" amd64 base-files bash dash coreutils findutils \
		sed grep make gcc pkg-config "${LIBRARIES[@]}" libbabeltrace2-dev libibverbs-dev \
		libfabric-dev systemtap-sdt-dev liblttng-ust-dev libc-bin libcmocka-dev lttng-tools libfabric-bin)
	BUILD=build/platforms/$1
	# As the package's script would.
	find "$ROOT/usr/lib" -name 'libpsm_infinipath.so.1.*' -exec ln -rsf {} "$ROOT/usr/lib/libpsm_infinipath.so.1" ';'
}

in_root() {
	"$TOP/scripts/lab/in-root" "$ROOT" "$@"
}

build() {
	in_root make -k -j2 WERROR=1 CC=gcc CFLAGS="${CFLAGS:--O2}" BUILD="$BUILD" "$@"
}

passes_unit_tests() {
	local name programs=()

	for name in "$TOP"/tools/testing/unit/*_test.c; do
		programs+=("$BUILD/tests/unit/$(basename "$name" .c)")
	done
	# The newest cmocka deprecates assertions that the older ones have no substitute for.
	build WERROR= "${programs[@]}"
	for name in "${programs[@]}"; do
		in_root env TOP=/src "$name"
	done
}

# That release's fi_pingpong, libfabric and LTTng, in a network that has only loopback.
records_a_program() {
	rm -rf "${TOP:?}/$BUILD/pingpong"
	# shellcheck disable=SC2016
	unshare --net sh -ec 'ip link set lo up; exec "$@"' - "$TOP/scripts/lab/in-root" "$ROOT" bash -ec '
		options=(-p tcp -e msg -I 50 -S 1024)
		timeout 120 fi_pingpong "${options[@]}" &
		until grep -q " 0A " /proc/net/tcp /proc/net/tcp6; do kill -0 $!; sleep 0.1; done
		"$0/bin/rdmatrace" record --fabric -o "$0/pingpong" -- fi_pingpong "${options[@]}" 127.0.0.1
		wait $!' "$BUILD"
	# It ends with one more message each way.
	in_root "$BUILD/bin/rdmatrace" report --json "$BUILD/pingpong" | jq -e '.partial == false and
		([.operations[] | [.op, .completed]] | sort == [["RECV", 51], ["SEND", 51]])'
}

# works SUITE: $output is the build's.
works() {
	use_release "$1"
	rm -f "$TOP/$BUILD/bin/rdmatrace"
	run -0 build tools
	WITH_CTF=1 same_reports in_root "$BUILD/bin/rdmatrace"
	passes_unit_tests
	records_a_program
}

@test "Debian 11: glibc 2.31, libtraceevent 1.1, libfabric 1.11 and LTTng 2.12" {
	works bullseye
	[[ $output == *"without libbpf 1.0"* ]]
}

@test "Debian 11, with no optional library" {
	use_release bullseye
	rm -f "$TOP/$BUILD"/{bin/rdmatrace,obj/librdmatrace.a}
	run -0 build BABELTRACE= NCURSES= PROBES= tools
	rm "$TOP/$BUILD/obj/librdmatrace.a"
	[[ $output == *"without libbabeltrace2"* && $output == *"without ncursesw"* ]]
	[[ $output == *"no probes"* ]]
	run -2 in_root "$BUILD/bin/rdmatrace" report tools/testing/traces/ctf/full-queue
	[[ $output == *"cannot read CTF"* ]]
	run -1 in_root "$BUILD/bin/rdmatrace" diagnose tools/testing/traces/link-down.dat
}

@test "Debian 13" {
	works trixie
}

@test "Debian sid" {
	works sid
}
