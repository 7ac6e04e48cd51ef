# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The disk stops answering, and the recording ends before it resumes.

guest() {
	local writer

	begin
	dmsetup suspend disk --noudevsync --nolockfs
	mark suspended
	write_blocks /dev/rnbd0 1 &
	writer=$!
	sleep 5
	mark end
	record_stop
	dmsetup resume disk --noudevsync
	wait $writer
	rnbd_unmap_device
}

verify() {
	diagnose "$BOTH $CLIENT $SERVER" unanswered
	finds_once "$BOTH $CLIENT $SERVER" unanswered '.requests == 1'
}
