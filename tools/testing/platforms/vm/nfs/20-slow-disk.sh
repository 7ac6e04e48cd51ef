# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash

guest() {
	begin
	disk slow 300
	write_blocks /run/nfs/1 12
	disk sound
	end
}

verify() {
	diagnose "$VIEWS server" slow_server
	finds_once "$VIEWS server" slow_server '.requests >= 12'
	diagnose client slow_remote
	finds_once client slow_remote '.requests >= 12'
}
