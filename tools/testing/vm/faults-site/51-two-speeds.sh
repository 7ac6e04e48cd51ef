# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Healthy: work moves from an export in memory to one on an ordinary disk, and back.

guest() {
	disk slow 6
	begin
	for file in /run/{nfs,vol,nfs}/1; do
		load db write "$file" 4096 5 2
		settle
	done
	end
}

verify() {
	# A server alone cannot tell one client's two exports apart.
	VIEWS='both client' healthy db
}
