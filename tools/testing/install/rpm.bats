#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The RPM packages, installed in throwaway roots.

load root

setup() {
	[ "$(id -u)" = 0 ] || { echo "these tests need root, for chroot" >&2; return 1; }
	rm -rf --one-file-system "$ROOT"
	mkdir -p "$ROOT"
}

# make_rpm RPM_STATIC
make_rpm() {
	make -C "$TOP" rpm RPM_STATIC="$1" &>"$WORK/rpm.log" || { tail -n 30 "$WORK/rpm.log"; return 1; }
	run -0 rpmlint -c "$TOP/packaging/rpmlint.toml" "$TOP"/build/rpm/*.rpm
	[[ $output == *" 0 errors, 0 warnings"* ]]
}

@test "the static package needs no other, runs in an empty root, and leaves nothing" {
	make_rpm y
	rpm --root "$ROOT" --dbpath /rpmdb -i "$TOP"/build/rpm/rdmatrace-[0-9]*."$(uname -m)".rpm
	run -1 chroot "$ROOT" /usr/bin/rdmatrace diagnose - <"$TOP/tools/testing/traces/slow-disk-client.txt.gz"
	[[ $output == SLOW* ]]
	[ -e "$ROOT/usr/share/man/man1/rdmatrace.1.gz" ]
	rpm --root "$ROOT" --dbpath /rpmdb -e rdmatrace
	[ -z "$(find "$ROOT" -name '*rdmatrace*')" ]
}

# No RPM system is at hand, so this host's libraries stand in for its packages.
@test "the packages of an RPM host have the command with CTF, and the probes" {
	make_rpm ''
	rpm --root "$ROOT" --dbpath /rpmdb --nodeps -i "$TOP"/build/rpm/rdmatrace-{,probes-}[0-9]*."$(uname -m)".rpm
	rpm -qp --requires "$TOP"/build/rpm/rdmatrace-[0-9]*."$(uname -m)".rpm | grep ^libbabeltrace2
	run -1 "$ROOT/usr/bin/rdmatrace" diagnose "$TOP/tools/testing/traces/ctf/full-queue"
	[[ $output == *post_failed* ]]
	compgen -G "$ROOT/usr/lib*/rdmatrace/librdmatrace-probes.so"
}
