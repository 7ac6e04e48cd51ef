#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Missing host packages. scripts/deps runs on a copy with lists of its own; nothing is installed.
# shellcheck disable=SC2016

bats_require_minimum_version 1.5.0
set -o pipefail

setup() {
	command -v apt-get >/dev/null || skip "this host has no apt"
	cd "$BATS_TEST_TMPDIR" || return
	mkdir -p scripts/packages bin
	cp "$BATS_TEST_DIRNAME/../../../scripts/deps" scripts/
	printf '# A comment\nbash\nawk # which is only provided\n' >scripts/packages/build-a.list
	echo rdmatrace-absent >scripts/packages/test-a.list
}

@test "it does nothing when all is installed" {
	run -0 scripts/deps --dry-run build
	[ -z "$output" ]
}

@test "it names what it would install" {
	run -0 scripts/deps --dry-run
	[ "${lines[1]}" = "    rdmatrace-absent" ]
	[ ${#lines[@]} = 2 ]
}

@test "without apt, it says what is missing and what works" {
	for program in cat dirname echo fold sed sort xargs; do
		ln -s "$(type -P $program)" bin/
	done
	run -1 env PATH="$PWD/bin" scripts/deps
	[[ $output == *"missing: libtraceevent"*rdmatrace-absent*"make tools"* ]]
}

@test "with dnf, it asks for what rpm lacks, and an optional package may be unavailable" {
	for program in cat dirname echo env fold sed sort xargs; do
		ln -s "$(type -P $program)" bin/
	done
	cp "$BATS_TEST_DIRNAME"/../../../scripts/packages/dnf-*.list scripts/packages/
	printf '#!/bin/bash\necho 0\n' >bin/id
	printf '#!/bin/bash\n[[ ! $* =~ libmnl|babeltrace ]]\n' >bin/rpm
	printf '#!/bin/bash\necho "$*" >>asked\n[[ $* != *$UNAVAILABLE* ]]\n' >bin/dnf
	chmod +x bin/{id,rpm,dnf}
	run -0 env PATH="$PWD/bin" UNAVAILABLE=babeltrace scripts/deps
	[[ $(<asked) == install*"False libmnl-devel"?install*"strict=0 libbabeltrace2-devel" ]]
	run -1 env PATH="$PWD/bin" UNAVAILABLE=libmnl scripts/deps build
	[[ $output == *"CRB and EPEL"* ]]
}

@test "the project's lists would install no kernel and no NFS server" {
	run -1 grep -E '^(linux-(image|headers|source)|nfs-kernel-server|rdma-core|dkms)' \
		"$BATS_TEST_DIRNAME"/../../../scripts/packages/{build,lab,test,package}-*.list
}

@test "the lab names a missing program before it downloads anything" {
	[ "$(dpkg --print-architecture)" = amd64 ] && grep -qx ID=debian /etc/os-release ||
		skip "the lab needs Debian on amd64"
	for program in apt-get dirname dpkg flock grep mkdir realpath touch; do
		ln -s "$(type -P $program)" bin/
	done
	run -2 env PATH="$PWD/bin" LAB_DIR="$PWD/lab" "$BATS_TEST_DIRNAME/../../../scripts/lab/prepare"
	[[ $output == "prepare: the host lacks "*"xz zstd: run 'make deps'" ]]
	[ ! -e lab/debs ]
}
