#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# A user who is not root clones, builds and installs the command. The cases run in order.

load root

setup_file() {
	make_root git make sudo
	publish
	in_root 'useradd -m user; echo "user ALL=NOPASSWD: ALL" >/etc/sudoers.d/user'
}

as_user() {
	in_root "su - user -c 'set -e; $*'"
}

@test "make deps uses sudo, says what it installs, and brings no kernel or service" {
	run -0 as_user 'git clone -q file:///origin.git src; make -C src deps DEPS=build'
	[[ $output == *"will be installed"*libtraceevent-dev* ]]
	run -1 grep -E '^Package: (linux-(image|headers|source)|systemd$)' "$ROOT/var/lib/dpkg/status"
	rm "$ROOT/etc/sudoers.d/user"
}

@test "make install needs no privilege for a prefix of the user's" {
	as_user 'make -C src -j2 install PREFIX=~/.local; mv src away'
	as_user '.local/bin/rdmatrace report away/tools/testing/traces/awkward/mid-io.dat'
}

@test "the installed command records, and finds its probes, with the checkout gone" {
	tar -cf "$WORK/home.tar" -C "$ROOT" home/user/.local
	# shellcheck disable=SC2016
	record_in_guest 'tar -xf home.tar -C /; PATH=/home/user/.local/bin:$PATH'
	[ "$(<"$WORK/which")" = /home/user/.local/bin/rdmatrace ]
	[ "$(completed kernel.json nfs WRITE)" = 20 ]
	[ "$(completed verbs.json verbs SEND)" = 20 ]
}

@test "make uninstall leaves no file" {
	[ -x "$ROOT/home/user/.local/bin/rdmatrace" ]
	as_user 'make -C away uninstall PREFIX=~/.local'
	[ -z "$(find "$ROOT/home/user/.local" ! -type d)" ]
}
