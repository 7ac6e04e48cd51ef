# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# No host has the address. With these events on, an unmended rtrs-client oopses here.

guest() {
	record_start "${RNBD_EVENTS[@]}"
	refute rnbd_map_device /dev/dm-0 "ip:$PEER,ip:192.0.2.9"
	record_stop
}

verify() {
	diagnose "$BOTH $CLIENT" connect_failed
	finds_once "$BOTH $CLIENT" connect_failed
}
