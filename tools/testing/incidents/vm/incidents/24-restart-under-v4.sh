# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# nfsd is down for five seconds under NFSv4.1, and then has its grace period. The other mount is idle.

guest() {
	begin 4.1
	load db reopen /run/nfs/1 4096 20 30
	sleep 3
	nfsd_stop
	sleep 5
	nfsd_start
	end
}

verify() {
	diagnose "both client" connection_lost connect_rejected retry_later
	leads connection_lost '.party == "server" and .recovered'
	check both '.[1:] | all(.caused_by != null)' "a consequence stands alone"
	diagnose server connection_lost
	finds_once server connection_lost '.party == "server" and .recovered'
}
