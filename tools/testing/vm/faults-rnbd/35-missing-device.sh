# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash

guest() {
	record_start "${RNBD_EVENTS[@]}"
	refute rnbd_map_device /dev/missing
	wait_for 60 test ! -e "/sys/class/rtrs-server/$SCENARIO"
	record_stop
}

verify() {
	diagnose "$BOTH $CLIENT $SERVER"
	for view in $BOTH client $SERVER; do
		read_view requests "$view"
		assert_eq "$(jq -c '[.op, .status]' "$view.requests.json")" '["OPEN","ENOENT"]' "$view"
	done
}
