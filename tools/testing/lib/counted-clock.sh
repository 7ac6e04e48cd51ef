# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# For suites that judge time. The guest's clock counts its instructions and skips idle
# time, so a busy host adds no delay of its own, and a long wait costs nothing.

CPUS=1
QEMU_ARGS='-icount shift=0,sleep=off'
# The clock races while the guest waits for a busy host, so only LIMIT bounds a scenario.
TIMEOUT=10000000

# A wait for the host counts as idle too, so the clock jumps when a program is read from
# the root disk or a file is written in /mnt. Call this in setup(), with the programs that
# run during a recording, and keep their files in /run until it ends.
preload() {
	local files

	mapfile -t files < <(type -P bash cat cp dd dmsetup grep ip mkdir mount mount.nfs rdma \
		rdmatrace rm rpc.nfsd sh sleep stat tc trace-cmd umount umount.nfs "$@")
	{
		printf '%s\n' "${files[@]}" /etc/{passwd,group,netconfig,protocols,services}
		ldd "${files[@]}" | grep -o '/[^ ]*\.so[^ ]*'
	} 2>/dev/null | sort -u | xargs cat >/dev/null
}
