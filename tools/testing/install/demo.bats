#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Finds dependencies that scripts/packages/ does not list.

load root

setup_file() {
	make_root git make
	publish
}

@test "make demo works on a fresh Debian with only git and make" {
	in_root 'git clone -q file:///origin.git /src; make -C /src demo' &>"$WORK/demo.log" ||
		{ tail -n 40 "$WORK/demo.log"; false; }
	grep -q ': xprtrdma_write_chunk: ' "$WORK/demo.log"
	[ -s "$ROOT/src/build/demo/trace.dat" ]
}

@test "it installed no kernel, NFS server or RDMA service" {
	run -1 grep -E '^Package: (linux-(image|headers|source)|nfs-kernel-server|rdma-core)' \
		"$ROOT/var/lib/dpkg/status"
}
