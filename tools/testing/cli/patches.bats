#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# "make patches" gives each of the lab's kernels a series that a maintainer could apply.

bats_require_minimum_version 1.5.0
set -o pipefail

setup_file() {
	cd "$BATS_TEST_DIRNAME/../../.." || return
	export TOP=$PWD
	[ -s build/lab/releases ] || return 0
	RELEASES=$(scripts/lab/releases | xargs)
	export RELEASES
	make patches
}

setup() {
	[ -n "${RELEASES:-}" ] || skip "no kernel sources: run make lab"
	cd "$BATS_TEST_TMPDIR" || return
	export GIT_CONFIG_GLOBAL=/dev/null GIT_{AUTHOR,COMMITTER}_{NAME=test,EMAIL=test@example.org}
}

# stock_tree RELEASE: make a git repository of the kernel's own drivers, and enter it.
stock_tree() {
	local package=$TOP/build/lab/root/usr/src/linux-headers-$1/include/generated/package.h

	cd "$BATS_TEST_TMPDIR" || return
	cp -r "$TOP/build/lab/sources/$(sed -nE 's/.*" Debian (.*)"/\1/p' "$package")" "$1"
	cd "$1" || return
	install -D -m 644 -t include/linux/sunrpc \
		"$TOP/build/lab/root/usr/src/linux-headers-${1%-*}-common/include/linux/sunrpc/svc_rdma.h"
	git init -q
	git add -A
	git commit -qm stock
}

@test "the series applies, fixes first, and gives the source that the modules are built from" {
	for release in $RELEASES; do
		stock_tree "$release"
		git am -q --whitespace=error "$TOP/build/patches/$release"/*.patch
		run -0 git log --reverse --format=%s
		[[ ${lines[1]} == *"path's name"* && ${lines[2]} == *process_rdma* ]]
		[[ ${lines[3]} == *destroy_sess* ]]
		[ -f include/trace/events/rpcrdma_mr.h ]
		grep -q frwr_trace.o net/sunrpc/xprtrdma/Makefile

		built=$TOP/build/kernel/$release/instrumented
		# "make quickcheck" does not bring the modules up to date.
		[ -e "$built/.built" ] || continue
		[ -z "$(find "$TOP"/{drivers,include,net} -type f -newer "$built/.built")" ] || continue
		git ls-files '*.[ch]' | while read -r file; do
			[ ! -d "$built/${file%/*}" ] || cmp "$file" "$built/$file"
		done
	done
}

@test "each subsystem's patches apply alone, have a cover letter, and end with what is optional" {
	release=${RELEASES##* }
	stock_tree "$release"
	for set in rtrs nfs nvme; do
		patches=("$TOP/build/patches/$release/$set"/*.patch)
		grep -qE "^Subject: \[PATCH 0+/$((${#patches[@]} - 1))\] [A-Za-z]" "${patches[0]}"
		run -1 grep -F '***' "${patches[0]}"
		git checkout -q --detach "$(git rev-list --max-parents=0 HEAD)"
		git am -q "${patches[@]:1}"
		git grep -q signal_fastreg
		git grep -q emit_state
		run -1 git grep -E 'signal_fastreg|emit_state|patch: ' HEAD~3
	done
}

@test "a kernel that has a fix gets no patch for it" {
	release=${RELEASES##* }
	stock_tree "$release"
	git am -q "$TOP/build/patches/$release"/000[123]-*.patch
	mkdir -p "../build/kernel/$release"
	cp -r "$TOP/build/kernel/$release/spatch" "../build/kernel/$release"
	"$TOP/scripts/kernel/make-patches" --kdir "$TOP/build/lab/root/usr/src/linux-headers-$release" \
		--ksrc . --build ../build
	git am -q "../build/patches/$release"/*.patch
	[ "$(git rev-list --count HEAD)" = $(($(find "$TOP/build/patches/$release" -maxdepth 1 -type f | wc -l) + 1)) ]
}

# The layout of TRACE_EVENT() and of its tables is not that of C.
trace_macros='OPEN_ENDED_LINE|PARENTHESIS_ALIGNMENT|COMPLEX_MACRO|TRAILING_SEMICOLON'
trace_macros+='|MULTISTATEMENT_MACRO_USE_DO_WHILE|MACRO_ARG_REUSE'

@test "checkpatch --strict objects only to the layout of trace macros" {
	checkpatch=$("$TOP/scripts/lab/checkpatch")
	for release in $RELEASES; do
		"$checkpatch" --no-tree --strict --no-signoff --show-types --showfile --terse \
			"$TOP/build/patches/$release"/*.patch >report || true
		[ "$(grep -c ^total: report)" -gt 0 ]
		# MAINTAINERS lists the whole of NVMe's folders.
		sed -i '/^drivers.nvme.* WARNING:FILE_PATH_CHANGES:/d' report
		run -1 grep -vE "^total:|^(include/trace/|[^ ]+-(trace|events).h:)[^ ]+ [A-Z]+:($trace_macros):" report
	done
}
