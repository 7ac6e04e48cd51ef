#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0

bats_require_minimum_version 1.5.0
set -o pipefail

# check LAYER HEADER: lint a tree in which LAYER includes HEADER.
check() {
	mkdir -p "$BATS_TEST_TMPDIR/$1"
	echo "#include $2" >"$BATS_TEST_TMPDIR/$1/file.c"
	"$BATS_TEST_DIRNAME/../../../scripts/lint-layers" "$BATS_TEST_TMPDIR"
}

@test "a layer may include its own and earlier ones" {
	check protocol/nfs '"input/event.h"'
	check output '"output/table.h"'
	check lib '<stdio.h>'
}

@test "an include against the flow of data fails" {
	run -1 check protocol/nfs '"analysis/findings.h"'
	[[ $output == *"protocol/nfs/file.c:1: protocol may not include analysis/findings.h"* ]]
}

@test "a relative path does not get round the check" {
	run -1 check input '"../output/table.h"'
}

@test "inside a protocol, handlers use joins and stores, and joins use stores" {
	check protocol/nfs '"protocol/nfs/handlers/handlers.h"'
	check protocol/nfs/handlers '"protocol/nfs/stores/state.h"'
	check protocol/nfs/joins '"protocol/nfs/stores/state.h"'
	check protocol/nfs/stores '"protocol/protocol.h"'
}

@test "a store that includes a join, or the top of its folder, fails" {
	run -1 check protocol/rnbd/stores '"protocol/rnbd/joins/join.h"'
	[[ $output == *"stores/file.c:1: stores may not include protocol/rnbd/joins/join.h"* ]]
	run -1 check protocol/rnbd/stores '"protocol/rnbd/rnbd.h"'
}

@test "a join that includes a handler fails" {
	run -1 check protocol/nfs/joins '"protocol/nfs/handlers/handlers.h"'
}

@test "only a protocol's folder and the model may name its id" {
	check model '<stdio.h>'
	echo 'PROTOCOL(PROTOCOL_NFS, nfs_info)' >"$BATS_TEST_TMPDIR/model/protocol_list.h"
	check protocol/nfs/stores '<stdio.h> PROTOCOL_NFS nfs_info'
	check output '<stdio.h> PROTOCOL_COUNT'
	run -1 check protocol/rnbd '<stdio.h> PROTOCOL_NFS'
	[[ $output == *"protocol/rnbd/file.c:1: only protocol/nfs may name PROTOCOL_NFS"* ]]
	check protocol/rnbd '<stdio.h>'
	run -1 check analysis '<stdio.h> &nfs_info'
}
