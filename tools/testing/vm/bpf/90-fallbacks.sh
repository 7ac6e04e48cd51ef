# SPDX-License-Identifier: GPL-2.0
# Where BPF cannot be used, top takes tracefs and says why. Lockdown lasts until the next boot,
# so this scenario is the last.

ONCE=(rdmatrace top --batch --count 1 --interval 100ms)

# covered PATH REPLACEMENT: run top where it sees the one in place of the other.
covered() {
	# shellcheck disable=SC2016
	unshare -m sh -c 'mount --bind "$1" "$0" && shift && exec "$@"' "$@" "${ONCE[@]}"
}

guest() {
	modprobe rpcrdma
	mkdir /run/empty
	covered /sys/kernel/btf /run/empty >no-btf.out
	echo O >/run/out-of-tree
	covered /sys/module/ib_core/taint /run/out-of-tree >vendor.out
	setpriv --bounding-set -bpf,-perfmon,-sys_admin "${ONCE[@]}" >refused.out

	mount -t securityfs none /sys/kernel/security
	echo confidentiality >/sys/kernel/security/lockdown
	refute "${ONCE[@]}" 2>lockdown.err
}

verify() {
	assert_grep '^Source: tracefs for nfs, as the kernel has no BTF' no-btf.out
	assert_grep "^Source: tracefs for nfs, as ib_core is a vendor's" vendor.out
	assert_grep '^Source: tracefs for nfs, as the kernel refused the BPF program' refused.out
	assert_grep 'in lockdown, which forbids tracing' lockdown.err
}
