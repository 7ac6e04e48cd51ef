# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The wire drops everything for three seconds, which is longer than a queue pair retries.

guest() {
	begin
	load db read /run/nfs/1 4096 10 12 4
	sleep 3
	wire loss 100%
	sleep 3
	wire
	end
}

verify() {
	assert_ge "$(saw db worst_ms)" 2500 "the reader's wait"
	diagnose both connection_lost
	finds_once both connection_lost '.cause == "completion_error" and .recovered and .party == "unknown"'
}
