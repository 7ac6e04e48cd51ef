#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0

bats_require_minimum_version 1.5.0
set -o pipefail

setup() {
	top=$BATS_TEST_DIRNAME/../../..
	stage="$BATS_TEST_TMPDIR/a stage"
	prefix=$stage/opt/rt
	make -s -C "$top" install DESTDIR="$stage" PREFIX=/opt/rt
}

@test "make install gives the command, its probes, completion, and a page for each command" {
	local command commands

	"$prefix/bin/rdmatrace" --version
	[ -f "$prefix/lib/rdmatrace/librdmatrace-probes.so" ]
	[ -f "$prefix/lib/rdmatrace/librdmatrace-fi.so" ]
	grep -q '^complete ' "$prefix/share/bash-completion/completions/rdmatrace"
	grep -qi '^\.SH NAME' "$prefix/share/man/man1/rdmatrace.1"
	commands=$("$prefix/bin/rdmatrace" --help | sed -nE 's/^  ([a-z]+)  .*/\1/p')
	[[ $commands == *report*record* ]]
	for command in $commands; do
		grep -q "^rdmatrace-$command \\\\- " "$prefix/share/man/man1/rdmatrace-$command.1"
	done
}

@test "make uninstall removes every file of ours and no other" {
	touch "$prefix/bin/other"
	make -s -C "$top" uninstall DESTDIR="$stage" PREFIX=/opt/rt
	[ "$(find "$stage" ! -type d)" = "$prefix/bin/other" ]
}
