# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# Builds in other Debian releases, and for other architectures. To enter a root takes root.

bats_require_minimum_version 1.5.0
set -o pipefail
# What the command needs, and what is optional.
LIBRARIES=(libc6-dev libtraceevent-dev libarchive-dev libzstd-dev zlib1g-dev libjson-c-dev
	libncurses-dev uthash-dev libmnl-dev libbpf-dev)

# same_reports COMMAND...: it reads the recordings as this host's build does. With
# WITH_CTF set, those of programs too.
same_reports() {
	local file folders=()

	cd "$TOP" || return
	[ -z "${WITH_CTF:-}" ] || folders=(tools/testing/traces/{jobs,ctf}/*/)
	for file in "${folders[@]}" tools/testing/traces/{*.dat,*.txt.gz,{faults,nvme,rnbd}/*.dat,logs/log-*}; do
		echo "$file"
		diff <(TZ=UTC "$@" report --json "$file" 2>&1) <(TZ=UTC rdmatrace report --json "$file" 2>&1)
	done
}
