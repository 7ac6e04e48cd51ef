# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Healthy: a short session comes and goes every second, beside steady work.

guest() {
	begin
	load db read "$data" 4096 10 8
	for _ in {1..6}; do
		visit
		sleep 1
	done
	end
}

verify() {
	healthy db
}
