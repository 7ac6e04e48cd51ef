# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The export turns read-only under a writer.

guest() {
	begin
	load db write /run/vol/1 4096 10 4
	sleep 2
	reexport_disk ro,no_root_squash
	end
	reexport_disk rw,no_root_squash
}

verify() {
	diagnose both error_replies
	leads error_replies ".cause == \"erofs\" and .requests == $(saw db failed)"
}
