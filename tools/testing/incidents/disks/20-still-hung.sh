# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# One of two disks hangs, and still does when the recording ends. The other works on.

guest() {
	begin
	load db write "$data" 4096 10 8 4
	load web read "$other" 4096 10 10
	sleep 3
	dmsetup suspend disk --noudevsync --nolockfs
	sleep 8
	record_stop hung.dat
	dmsetup resume disk --noudevsync
	recorder_start
	end
	mv hung.dat trace.dat
}

verify() {
	diagnose "both client server" unanswered
	finds_once "both server" unanswered '.party == "server" and .requests == 4'
	finds_once "both client" unanswered "$(names victim db) and ($(names victim web) | not)"
	finds client unanswered '.party != "network" and .party != "client"'
}
