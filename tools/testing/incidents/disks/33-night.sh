# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Healthy: two minutes in which only keep-alives cross the wire.

guest() {
	begin
	load evening write "$data" 4096 10 1
	sleep 120
	load morning read "$data" 4096 0 0.05 16
	end
}

verify() {
	healthy evening morning
}
