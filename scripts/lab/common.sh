# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Paths and helpers for the lab's host-side scripts.

top=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
lab=$(realpath -m "${LAB_DIR:-$top/build/lab}")
PATH=$PATH:/usr/sbin:/sbin

die() {
	echo "${0##*/}: $*" >&2
	exit 2
}

say() {
	printf '  %-8s%s\n' LAB "$*"
}

need_lab() {
	[ -s "$lab/releases" ] || die "there is no lab in $lab: run 'make lab'"
}

# prepare_other_lab DIR: a lab with the first one's programs, and the kernels that DIR has.
prepare_other_lab() {
	mkdir -p "$1"/{debs,done}
	find "$lab/debs" -maxdepth 1 -name '*.deb' ! -name 'linux-*' -exec ln -ft "$1/debs" {} +
	# With this noted, "prepare" fetches none of the host's kernels.
	[ -s "$1/done/packages" ] || echo linux-image-amd64 >"$1/done/packages"
	LAB_DIR=$1 "$top/scripts/lab/prepare"
}
