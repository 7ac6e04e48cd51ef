# SPDX-License-Identifier: GPL-2.0
# Throwaway Debian roots for the slow tests. Making and entering one takes root.

bats_require_minimum_version 1.5.0
TOP=$(realpath "$BATS_TEST_DIRNAME/../../..")
WORK=$TOP/build/tests/install/$(basename "$BATS_TEST_FILENAME" .bats)
ROOT=$WORK/root

# make_root PACKAGE...: a minimal system from the host's Debian release and mirrors.
make_root() {
	[ "$(id -u)" = 0 ] || { echo "these tests need root, for chroot" >&2; return 1; }
	rm -rf --one-file-system "$WORK"
	mkdir -p "$WORK"
	# shellcheck disable=SC2016
	apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) $(COMPONENT)' \
		'Origin: Debian' 'Identifier: Packages' | sort -u >"$WORK/sources.list"
	unshare --mount mmdebstrap --quiet --variant=apt --include="$*" \
		"$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)" "$ROOT" "$WORK/sources.list"
	cp /etc/hosts "$ROOT/etc/"
	printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$ROOT/usr/sbin/policy-rc.d"
	echo force-unsafe-io >"$ROOT/etc/dpkg/dpkg.cfg.d/throwaway"
	mkdir "$ROOT/slots"
}

# in_root COMMAND: its mounts and processes end with it. Guests that it boots queue
# with those of the host's lab.
in_root() {
	# shellcheck disable=SC2016
	unshare --mount --pid --fork --kill-child sh -ec '
		mount -t proc proc "$1/proc"
		mount -t tmpfs tmpfs "$1/dev/shm"
		for lock in queue slot0 slot1; do
			touch "$2/$lock.lock" "$1/slots/$lock.lock"
			mount --bind "$2/$lock.lock" "$1/slots/$lock.lock"
		done
		exec chroot "$1" env -i PATH=/usr/sbin:/usr/bin HOME=/root LAB_SLOTS=/slots \
			DEBIAN_FRONTEND=noninteractive ${http_proxy:+http_proxy=$http_proxy} bash -ec "$3"
	' - "$ROOT" "$TOP/build/lab" "$*"
}

install_in_root() {
	in_root "apt-get -qq update; apt-get -qq install -y --no-install-recommends $*"
}

# The last commit, for "git clone file:///origin.git" in the root.
publish() {
	git clone -q --bare --no-hardlinks "$TOP" "$ROOT/origin.git"
	in_root git config --system --add safe.directory /origin.git
}

# record_in_guest [COMMAND]: run record.sh in the lab, after COMMAND.
record_in_guest() {
	printf '%s\n' 'set -e' "${1:-}" '. /src/tools/testing/install/record.sh' >"$WORK/script"
	"$TOP/scripts/lab/boot" "$WORK" "$WORK/script" >"$WORK/console.log" ||
		{ tail -n 30 "$WORK/console.log"; return 1; }
	run -1 grep -E 'WARNING:|\bBUG\b|Oops' "$WORK/console.log"
}

# completed REPORT PROTOCOL OP
completed() {
	jq --arg protocol "$2" --arg op "$3" \
		'[.operations[] | select(.protocol == $protocol and .op == $op).completed] | add' "$WORK/$1"
}

teardown_file() {
	[ -n "${KEEP_ROOT:-}" ] || rm -rf --one-file-system "$ROOT" "$WORK/root.img"
}
