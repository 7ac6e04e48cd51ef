# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Root is squashed from now on, so a process loses the right to its file.

guest() {
	begin
	load agent write /run/vol/1 4096 10 4
	load reader read /run/nfs/1 4096 5 4
	sleep 2
	reexport_disk rw,root_squash
	end
	reexport_disk rw,no_root_squash
}

verify() {
	diagnose both error_replies
	leads error_replies ".cause == \"eacces\" and .requests == $(saw agent failed) and
		$(names victim agent) and ($(names victim reader) | not)"
}
