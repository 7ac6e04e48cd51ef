# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Healthy: an administrator takes one of two paths away under load.

guest() {
	begin 2
	load db write "$data" 4096 2 6 4
	sleep 3
	if is_nvme; then
		nvme_disconnect nvme1
	else
		echo 1 >"$(echo "/sys/class/rtrs-client/$SCENARIO/paths/"*"@ip:$SPARE")/remove_path"
	fi
	end
}

verify() {
	assert_eq "$(saw db failed)" 0 "failed writes"
	VIEWS="both client" healthy db
}
