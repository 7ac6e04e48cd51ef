# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Healthy: a steady round trip of 4 ms, and a reader that adds threads to hide it.

guest() {
	wire delay 2ms
	begin
	for threads in 1 4 16 1; do
		load scan read /run/nfs/1 16384 0 0.5 $threads
		settle
	done
	end
}

verify() {
	healthy scan
}
