# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# In a root that has only the kernel's file systems, it records and watches real I/O.

guest() {
	nfs_mount 3
	mkdir -p /run/bare/{proc,sys,dev,etc}
	mount --rbind /proc /run/bare/proc
	mount --rbind /sys /run/bare/sys
	mount --rbind /dev /run/bare/dev
	mount --make-rslave /run/bare/sys
	cp "$TOP/build/static/rdmatrace" /run/bare
	echo 'admin:x:0:0::/:/none' >/run/bare/etc/passwd
	rdmatrace() { exec chroot /run/bare /rdmatrace "$@"; }
	start v7 record -o v7.dat
	start v6 record --file-version 6 -o v6.dat
	start top top --batch --interval 200ms
	unset -f rdmatrace
	read_blocks 100
	await_lines 1 READ top.out
	stop v7
	stop v6
	stop top
	cp /run/bare/v[67].dat .
	rdmatrace record -o dynamic.dat -d 1ms
	umount /run/nfs
}

# trace_cmd SUITE ARGUMENT...: that release's, with its own libraries.
trace_cmd() {
	local root

	root=$("$TOP/scripts/lab/unpack-root" "trace-cmd-$1" "$1" amd64 trace-cmd base-files)
	"$root/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2" \
		--library-path "$root/lib/x86_64-linux-gnu:$root/usr/lib/x86_64-linux-gnu" \
		"$root/usr/bin/trace-cmd" "${@:2}"
}

verify() {
	local name pair

	for name in v6 v7 dynamic; do
		summarise $name.dat
	done
	assert_eq "$(owners v7.dat READ process user)" 'dd admin: 100'
	# The static build has netlink code of its own.
	assert_eq "$(noted v7.dat connection | sort -u)" "$(noted dynamic.dat connection | sort -u)"
	assert_ge "$(noted v7.dat connection | wc -l)" 2 "listed connections"
	for pair in bullseye/v6 trixie/v6 trixie/v7 sid/v6 sid/v7; do
		name=${pair#*/}
		trace_cmd "${pair%/*}" report -N "$name.dat" >events 2>complaints
		assert_eq "$(count '\[[0-9]+\] .*[0-9]\.[0-9]+: ' events)" "$(query "$name.json" 'd["events"]')" \
			"events for $pair"
		assert_eq "$(count 'rpc_stats_latency: .* READ ' events)" 100 "READs for $pair"
	done
}
