# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A stock client works with our server.

server() {
	serve "$MODULES"
}

guest() {
	use "$STOCK_MODULES"
}

verify() {
	verify_data
	TRACE=server.txt assert_event 'rnbd_srv_io_submit op=WRITE bytes=16384' 16
	TRACE=server.txt assert_event 'rtrs_srv_response error=0 bytes=32768' 8
	refute_grep rnbd_clt client.txt
}
