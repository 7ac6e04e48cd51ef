# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The wire drops everything for 25 s under a soft mount, whose program gets errors.

guest() {
	begin 3 soft,timeo=20,retrans=1
	load db write /run/nfs/1 4096 50 45
	sleep 3
	wire loss 100%
	sleep 25
	wire
	end
}

verify() {
	assert_ge "$(saw db failed)" 1 "failed writes"
	diagnose "both client" unanswered connection_lost connect_failed io_errors port_errors
	finds_once "both client" connection_lost '.recovered and .party != "server" and .party != "client"'
	finds_once "both client" io_errors ".caused_by != null and $(names victim db)"
	leads unanswered '.cause == "rpc_timeout" and .party != "server" and (.advice | contains("link"))'
}
