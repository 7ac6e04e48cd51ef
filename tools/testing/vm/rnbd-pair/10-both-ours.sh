# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The key joins a request across two hosts, with no common clock.

server() {
	serve "$MODULES"
}

guest() {
	use "$MODULES"
}

verify() {
	verify_data
	check_requests client.txt server.txt >requests
	assert_eq "$(count '^WRITE [0-9]+ 16384 0 0 1$' requests)" 16 writes
	assert_eq "$(count '^READ [0-9]+ 32768 0 0 1$' requests)" 8 reads
}
