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
