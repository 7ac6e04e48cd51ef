# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Healthy: after light work, one program keeps 64 large writes in flight.

guest() {
	begin
	load bench write "$data" 65536 20 2
	settle
	load bench write "$data" 65536 0 0.3 64
	end
}

verify() {
	healthy bench
}
