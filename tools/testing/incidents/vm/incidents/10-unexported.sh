# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The export is withdrawn under a reader.

guest() {
	begin
	load db read /run/vol/1 4096 10 4
	sleep 2
	exportfs -u 192.0.2.0/24:/run/disk
	exportfs -f
	settle
	reexport_disk rw,no_root_squash
	end
}

verify() {
	assert_ge "$(saw db failed)" 10 "failed reads"
	diagnose both error_replies io_errors
	check both 'first | .party == "server" and (.kind | IN("error_replies", "io_errors"))' "the server's refusals lead"
}
