# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Two backups fill a link of 100 Mb/s together, and a shell's small reads queue behind them.

guest() {
	wire rate 100mbit
	begin
	load shell read /run/nfs/1 4096 20 9
	sleep 3
	load rsync read /run/nfs/2 65536 0 3 12
	load tar read /run/nfs/3 65536 0 3 12
	settle
	wire rate 0bit
	end
}

verify() {
	diagnose "both client" crowded_out
	finds_once "both client" crowded_out \
		"$(names source rsync) and $(names source tar) and $(names victim shell)"
}
