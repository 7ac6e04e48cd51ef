#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# What the DKMS packages take for a vendor's module. Real modules, in a tree of our own.

bats_require_minimum_version 1.5.0

setup() {
	PATH=$PATH:/usr/sbin:/sbin
	RELEASE=$("$TOP/scripts/lab/releases" 2>/dev/null | tail -n1)
	OUT_OF_TREE=$TOP/build/modules/$RELEASE/rpcrdma.ko
	[ -e "$OUT_OF_TREE" ] || skip "the modules are not built"
	cd "$BATS_TEST_TMPDIR" || return
	TREE=lib/modules/$RELEASE
	mkdir -p "$TREE"/{kernel,updates} bin
	modinfo -b "$TOP/build/lab/root" -k "$RELEASE" -n rpcrdma ib_core | xargs cp -t "$TREE/kernel"
	printf '#!/bin/sh\nexec %s -b %s "$@"\n' "$(type -P modinfo)" "$PWD" | install /dev/stdin bin/modinfo
}

check_vendor() {
	depmod -b . "$RELEASE" 2>/dev/null
	PATH=$PWD/bin:$PATH "$TOP/scripts/dkms/check-vendor" "$RELEASE" dkms/rdmatrace-rpcrdma "$@"
}

@test "the kernel's own module may be replaced, and one that it lacks may be added" {
	run -0 check_vendor rpcrdma rnbd-client
	[ -z "$output" ]
}

@test "an out-of-tree module stays, unless DKMS built it for this package" {
	cp "$OUT_OF_TREE" "$TREE/updates"
	run -1 check_vendor rpcrdma
	[[ $output == *"updates/rpcrdma.ko is a vendor's out-of-tree module"* ]]
	install -D -t "dkms/rdmatrace-rpcrdma/1.0/$RELEASE/x86_64/module" "$OUT_OF_TREE"
	run -0 check_vendor rpcrdma
}

@test "nothing is added beside a vendor's ib_core" {
	cp "$OUT_OF_TREE" "$TREE/updates/ib_core.ko"
	run -1 check_vendor rnbd-client
}
