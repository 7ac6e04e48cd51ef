# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Healthy: 24 threads read large blocks over four connections, beside small writes.

guest() {
	begin 4.2 nconnect=4
	load scan read /run/nfs/1 131072 5 3 24
	load db write /run/nfs/2 512 10 3
	end
}

verify() {
	healthy scan db
}
