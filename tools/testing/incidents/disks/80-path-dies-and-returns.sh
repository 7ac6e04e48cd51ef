# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# One of two paths loses every packet for 45 s. The application sees no error.

guest() {
	begin 2
	load db write "$data" 4096 20 70 2
	sleep 3
	wire loss 100%
	sleep 45
	wire
	end
}

verify() {
	assert_eq "$(saw db failed)" 0 "failed writes"
	diagnose both connection_lost path_failover connect_failed
	# The server's port is in the same guest, so this view has its counters too.
	diagnose client connection_lost path_failover connect_failed port_errors
	finds_once "both client" connection_lost '(.connection | contains("192.0.2.1:")) and .recovered and
		.party != "server" and .party != "client"'
	finds_once "both client" path_failover
	leads connection_lost
}
