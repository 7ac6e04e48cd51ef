# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Healthy: a build looks for hundreds of files that are not there.

guest() {
	begin 4.2
	load make search /run/nfs/header 0 2 2
	end
}

verify() {
	healthy make
}
