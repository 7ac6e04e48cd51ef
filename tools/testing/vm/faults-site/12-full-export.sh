# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The export fills up under a process that appends.

guest() {
	mount -o remount,size=1200k /run/export
	begin
	load logger append /run/nfs/log 4096 10 4
	end
	rm /run/export/log
	mount -o remount,size=50% /run/export
}

verify() {
	diagnose both error_replies
	leads error_replies ".cause == \"enospc\" and .requests == $(saw logger failed) and
		$(names victim logger)"
}
