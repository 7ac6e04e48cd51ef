# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# nfsd is restarted twice, a minute apart, under NFSv3 with four connections.

guest() {
	begin 3 nconnect=4
	load db read /run/nfs/1 4096 100 90 2
	for pause in 5 60; do
		sleep $pause
		nfsd_stop
		sleep 1
		nfsd_start
	done
	end
}

verify() {
	diagnose "both client server" connection_lost connect_rejected
	for view in both client server; do
		check $view 'map(select(.kind == "connection_lost")) | length == 2 and
			all(.recovered and .party == "server" and .end_ns - .time_ns < 15e9)' "not two short outages"
	done
}
