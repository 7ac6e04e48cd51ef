# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Our client works with a stock server.

server() {
	serve "$STOCK_MODULES"
}

guest() {
	use "$MODULES"
}

verify() {
	verify_data
	check_requests --client-only client.txt >requests
	assert_eq "$(count '^(READ|WRITE) ' requests)" "$(count ': process_rdma: ' server.txt)" requests
	refute_grep rtrs_srv_arrive server.txt
}
