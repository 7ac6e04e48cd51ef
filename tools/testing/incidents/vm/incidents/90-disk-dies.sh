# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The disk fails every write from now on. Its file system does not recover, so this is last.

guest() {
	begin
	load db write /run/vol/1 4096 10 4
	load web read /run/nfs/1 4096 10 4
	sleep 2
	disk failing
	end
}

verify() {
	assert_ge "$(saw db failed)" 10 "failed writes"
	diagnose both io_errors error_replies
	check both "first | .party == \"server\" and $(names victim db)" "the server's errors lead"
}
