# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A server names the export of a client that uses just one, and guesses at none of several.

server() {
	nfs_serve
	head -c 1M /dev/urandom >/run/export/data
	mkdir /run/second
	mount -t tmpfs tmpfs /run/second
	exportfs -o rw,insecure,no_root_squash,no_subtree_check,fsid=9 192.0.2.0/24:/run/second
	signal serving
	await mounted
	start exports record -o /run/exports.dat
	signal recording
	await read
	expect_fact exports "export=$PEER -" signal watching
	signal noted
	await written
	stop exports
	mv /run/exports.dat .
}

guest() {
	await serving
	nfs_mount 3
	signal mounted
	await recording
	read_blocks 20
	signal read
	await watching
	mkdir /run/other
	mount -t nfs -o vers=3,proto=rdma,port=20049,nolock "$ADDR:/run/second" /run/other
	await noted
	dd if=/dev/zero of=/run/other/data bs=4k count=7 oflag=direct status=none
	signal written
	umount /run/nfs /run/other
}

verify() {
	assert_eq "$(owners exports.dat READ export)" "/run/export: 20"
	assert_eq "$(owners exports.dat WRITE export)" "None: 7"
}
