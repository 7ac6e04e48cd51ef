# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Healthy: both mounts rest for a quarter of an hour, so that idle connections are closed.

guest() {
	begin 4.1
	load evening read /run/nfs/1 4096 10 1
	load evening write /run/vol/1 4096 10 1
	sleep 900
	load morning write /run/vol/1 4096 10 1
	load early read /run/nfs/1 4096 10 1
	end
}

verify() {
	healthy evening morning early
}
