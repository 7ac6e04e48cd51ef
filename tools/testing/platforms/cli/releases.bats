#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The tools, built with the compiler and libraries of old and new Debians.

load ../common

# use_release SUITE
use_release() {
	ROOT=$("$TOP/scripts/lab/unpack-root" "$1" "$1" amd64 base-files bash dash coreutils findutils \
		sed grep make gcc pkg-config "${LIBRARIES[@]}" libbabeltrace2-dev libibverbs-dev \
		libfabric-dev systemtap-sdt-dev liblttng-ust-dev)
	BUILD=build/platforms/$1
}

in_root() {
	"$TOP/scripts/lab/in-root" "$ROOT" "$@"
}

build() {
	in_root make -k -j2 WERROR=1 CC=gcc CFLAGS="${CFLAGS:--O2}" BUILD="$BUILD" "$@"
}

@test "Debian 11: glibc 2.31 and libtraceevent 1.1; the build says what is too old" {
	use_release bullseye
	rm -f "$TOP/$BUILD/bin/rdmatrace"
	run -0 build tools
	[[ $output == *"without libbpf 1.0"* && $output == *"without libfabric 1.17"* ]]
	[[ $output == *"without LTTng-UST 2.13"* && $output != *"without libbabeltrace2"* ]]
	[ -e "$TOP/$BUILD/lib/librdmatrace-probes.so" ]
	same_reports in_root "$BUILD/bin/rdmatrace"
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

# builds_whole SUITE
builds_whole() {
	use_release "$1"
	build tools
	[ -e "$TOP/$BUILD/lib/librdmatrace-lttng.so" ]
	[ -e "$TOP/$BUILD/lib/librdmatrace-fi.so" ]
	same_reports in_root "$BUILD/bin/rdmatrace"
}

@test "Debian 13" {
	builds_whole trixie
}

@test "Debian sid" {
	builds_whole sid
}
