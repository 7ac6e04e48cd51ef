# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Healthy: the connection is closed for idleness, and made again for the morning's work.

guest() {
	begin
	load db read /run/nfs/1 4096 10 1
	settle
	sleep 420
	load web read /run/nfs/2 4096 10 1
	end
}

verify() {
	healthy db web
}
