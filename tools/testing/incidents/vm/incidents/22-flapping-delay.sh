# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Under NFSv4.2 with four connections, the wire is slow for half a second at odd times.

guest() {
	begin 4.2 nconnect=4
	load db read /run/nfs/1 4096 10 16 4
	for pause in 2 0.7 3.1 1.2 4.3; do
		sleep $pause
		wire delay 25ms
		sleep 0.5
		wire
	done
	end
}

verify() {
	diagnose both slow_network
	finds_once both slow_network '.pattern == "recurring"'
	diagnose client slow_remote
	finds_once client slow_remote
}
