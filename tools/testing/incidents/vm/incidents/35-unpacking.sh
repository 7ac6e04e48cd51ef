# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Healthy: a tree of small files is unpacked, listed and removed.

guest() {
	preload find tar
	mkdir -p /run/tree/{a..j}
	for file in /run/tree/{a..j}/{1..20}; do
		echo text >"$file"
	done
	tar -cf /run/tree.tar -C /run tree
	begin 4.2
	load db read /run/nfs/1 4096 10 2
	tar -xf /run/tree.tar -C /run/nfs
	find /run/nfs/tree -size +1 -o -name absent
	rm -r /run/nfs/tree
	end
}

verify() {
	healthy db
}
