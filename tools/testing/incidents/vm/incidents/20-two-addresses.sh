# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# One slow disk is mounted twice, by two addresses of its server.

guest() {
	ip addr add 192.0.2.3/24 dev rdma1
	mkdir -p /run/second
	mount -t nfs -o vers=3,proto=rdma,port=20049,nolock 192.0.2.3:/run/disk /run/second
	begin
	load db write /run/vol/1 4096 10 9
	load web write /run/second/2 4096 10 9
	sleep 3
	disk slow 60
	sleep 3
	end
	umount /run/second
	ip addr del 192.0.2.3/24 dev rdma1
}

verify() {
	diagnose "both server" slow_server
	finds_once "both server" slow_server
}
