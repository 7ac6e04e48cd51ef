# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# The server drops both paths of a client at once, and takes it back.

guest() {
	begin 2
	load db write "$data" 4096 20 45 2
	sleep 3
	if is_nvme; then
		nvmet_port_off 1 lab
		nvmet_port_off 2 lab
		sleep 3
		nvmet_port_on 1 lab
		nvmet_port_on 2 lab
	else
		for path in "/sys/class/rtrs-server/$SCENARIO/paths/"*; do
			echo 1 >"$path/disconnect"
		done
	fi
	end
}

verify() {
	diagnose "both client" connection_lost connect_rejected io_errors path_failover
	finds_once "both client" connection_lost '.party == "server" and .recovered'
	leads connection_lost
	check both '.[1:] | all(.caused_by != null)' "a consequence stands alone"
}
