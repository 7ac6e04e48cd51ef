# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Healthy: small reads end, and after a quiet minute another process writes large blocks.

guest() {
	begin 4.1
	load day read /run/nfs/1 512 5 2
	settle
	sleep 60
	load night write /run/nfs/2 262144 30 2 2
	end
}

verify() {
	healthy day night
}
