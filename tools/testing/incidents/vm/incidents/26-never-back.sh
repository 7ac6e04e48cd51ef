# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# nfsd stops for longer than the recording, under a busy mount of four connections and an idle one.

guest() {
	begin 4.1 nconnect=4
	load db read /run/nfs/1 4096 10 4 2
	sleep 3
	nfsd_stop
	sleep 20
	record_stop stopped.dat
	nfsd_start
	recorder_start
	end
	mv stopped.dat trace.dat
}

verify() {
	diagnose "both client" connection_lost connect_rejected unanswered
	check both '.[1:] | all(.caused_by != null)' "a consequence stands alone"
	finds_once "both client" connection_lost ".party == \"server\" and .recovered == false and .pending >= 2"
	finds_once "both client" connect_rejected '.caused_by != null'
	diagnose server connection_lost
	finds_once server connection_lost '.party == "server" and .recovered == false'
}
