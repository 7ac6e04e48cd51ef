# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The wire drops everything for twelve seconds, under four connections and an idle mount.

guest() {
	begin 3 nconnect=4
	load db read /run/nfs/1 4096 10 40 4
	sleep 3
	wire loss 100%
	sleep 12
	wire
	end
}

verify() {
	diagnose both connection_lost connect_failed
	finds_once both connection_lost '.party != "server" and .party != "client" and .recovered'
	leads connection_lost
}
