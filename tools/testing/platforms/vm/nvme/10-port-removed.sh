# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash

guest() {
	begin 6
	nvmet_port_off 1 lab
	sleep 2.5
	nvmet_port_on 1 lab
	end
}

verify() {
	counts_match "$VIEWS client" 3
	diagnose "$VIEWS client" connection_lost connect_rejected
	finds_once "$VIEWS client" connection_lost '.cause == "peer_closed" and .recovered'
	finds_once "$VIEWS client" connect_rejected
	diagnose server connection_lost
	finds_once server connection_lost '.cause == "local_request" and .recovered'
	for view in $VIEWS; do
		assert_eq "$(reported "$view" '.requests | .completed - .both_sides + .pending')" 0 \
			"$view: requests that are not joined, or pending"
	done
}
