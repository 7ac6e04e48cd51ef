# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Nothing listens on the port.

guest() {
	record_start "${RNBD_EVENTS[@]}"
	refute eval "echo dest_port=1235 sessname=$SCENARIO path=ip:$PEER,ip:$ADDR device_path=/dev/dm-0 \
		>/sys/class/rnbd-client/ctl/map_device"
	record_stop
}

verify() {
	diagnose "$BOTH $CLIENT" connect_rejected
	finds_once "$BOTH $CLIENT" connect_rejected
}
