#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The tools, built with the compiler and libraries of old and new Debians.

load ../common

TOOLS=(base-files base-passwd bash dash coreutils findutils diffutils sed grep gzip tar make gcc pkg-config)
FOR_PROBES=(libbabeltrace2-dev libibverbs-dev libfabric-dev systemtap-sdt-dev liblttng-ust-dev libc-bin)
FOR_TESTS=(libcmocka-dev lttng-tools libfabric-bin procps python3 python3-docutils jq trace-cmd
	babeltrace2 mawk time linux-perf bzip2 xz-utils zip zstd prometheus valgrind iproute2 util-linux
	bsdutils mount hostname openmpi-bin libopenmpi-dev ncurses-base)
# These test the lab, the kernel's side, the build and the manual, which no release changes.
NOT_OF_THE_TOOLS='deps|dkms|fuzz|layers|manual|modules|patches|runner|static'

# What the packages' scripts would have done; and this host's bats, since Debian 11's is too old.
configure_root() {
	find "$ROOT/usr/lib" -name 'libpsm_infinipath.so.1.*' -exec ln -rsf {} "$ROOT/usr/lib/libpsm_infinipath.so.1" ';'
	ln -sf mawk "$ROOT/usr/bin/awk"
	ln -sf gcc "$ROOT/usr/bin/cc"
	ln -sf mpirun.openmpi "$ROOT/usr/bin/mpirun"
	[ -e "$ROOT/usr/bin/rst2man" ] || ln -sf ../share/docutils/scripts/python3/rst2man "$ROOT/usr/bin"
	[ -e "$ROOT/var/run" ] || ln -s ../run "$ROOT/var/run"
	cp "$ROOT/usr/share/base-passwd/passwd.master" "$ROOT/etc/passwd"
	cp "$ROOT/usr/share/base-passwd/group.master" "$ROOT/etc/group"
	cp -r --parents /usr/bin/bats /usr/lib/bats-core /usr/libexec/bats-core "$ROOT"
}

# use_release SUITE [PACKAGE...]
use_release() {
	ROOT=$("$TOP/scripts/lab/unpack-root" "$1" "$1" amd64 "${TOOLS[@]}" "${LIBRARIES[@]}" \
		"${FOR_PROBES[@]}" "${FOR_TESTS[@]}" "${@:2}")
	export AS_BUILD=$TOP/build/platforms/$1
	mkdir -p "$AS_BUILD"
	configure_root
}

in_root() {
	"$TOP/scripts/lab/in-root" "$ROOT" "$@"
}

build() {
	in_root make -k -j2 WERROR=1 CC=gcc CFLAGS=-O2 "$@"
}

# lend PROGRAM PATH: a reference reader of this host's, with its libraries, at PATH in the root.
lend() {
	local needed

	mapfile -t needed < <(ldd "$1" | grep -o '/[^ ]*')
	mkdir -p "$ROOT/lent" "${2%/*}"
	cp -L "$1" "${needed[@]}" "$ROOT/lent"
	rm -f "$2"
	printf '#!/bin/sh\nexec /lent/ld-linux-x86-64.so.2 --library-path /lent /lent/%s "$@"\n' "${1##*/}" >"$2"
	chmod +x "$2"
}

# passes_quick_tests TARGET...: those build the test programs that this release can.
passes_quick_tests() {
	local name names programs=()

	for name in "$TOP"/tools/testing/unit/*_test.c; do
		programs+=("build/tests/unit/$(basename "$name" .c)")
	done
	# The newest cmocka deprecates assertions that the older ones have no substitute for.
	build WERROR= "${programs[@]}" probes-test-programs build/tests/monitoring/replay "$@"
	mapfile -t names < <("$TOP/tools/testing/run" --list --no-vm | grep -vxE "cli/($NOT_OF_THE_TOOLS)")
	in_root env -i PATH=/usr/bin:/usr/sbin:/bin:/sbin HOME=/root LANG=C.UTF-8 CHROMIUM=none CFLAGS=-O2 \
		tools/testing/run --no-vm "${names[@]}" >"$AS_BUILD/quick.log" ||
		{ grep -v ^PASS "$AS_BUILD/quick.log"; return 1; }
	echo "# $(tail -n1 "$AS_BUILD/quick.log")" >&3
}

# builds_tools: $output is the build's.
builds_tools() {
	rm -f "$AS_BUILD/bin/rdmatrace"
	run -0 build tools
	WITH_CTF=1 same_reports in_root build/bin/rdmatrace
}

@test "Debian 11, with no optional library" {
	use_release bullseye
	rm -f "$AS_BUILD"/{bin/rdmatrace,obj/librdmatrace.a}
	run -0 build BABELTRACE= NCURSES= PROBES= tools
	rm "$AS_BUILD/obj/librdmatrace.a"
	[[ $output == *"without libbabeltrace2"* && $output == *"without ncursesw"* ]]
	[[ $output == *"no probes"* ]]
	run -2 in_root build/bin/rdmatrace report tools/testing/traces/ctf/full-queue
	[[ $output == *"cannot read CTF"* ]]
	run -1 in_root build/bin/rdmatrace diagnose tools/testing/traces/link-down.dat
}

@test "Debian 11: glibc 2.31, libtraceevent 1.1, libfabric 1.11 and LTTng 2.12" {
	use_release bullseye
	builds_tools
	[[ $output == *"without libbpf 1.0"* ]]
	# Its own cannot open the tests' recordings.
	lend "$(command -v trace-cmd)" "$ROOT/usr/bin/trace-cmd"
	lend "$(command -v perf)" "$ROOT/usr/bin/perf"
	lend "$TOP/build/tests/input/oracle" "$AS_BUILD/tests/input/oracle"
	passes_quick_tests build/tests/input/{dump,mangle}
}

@test "Debian 13" {
	use_release trixie libtracecmd-dev libtracefs-dev clang
	builds_tools
	passes_quick_tests input-test-programs
}

@test "Debian sid" {
	use_release sid libtracecmd-dev libtracefs-dev clang
	builds_tools
	passes_quick_tests input-test-programs
}
