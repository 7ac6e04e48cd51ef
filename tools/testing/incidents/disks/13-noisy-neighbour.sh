# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# A backup fills a link of 100 Mb/s, and a database's small reads queue behind it.

guest() {
	wire rate 100mbit
	begin
	load db read "$data" 4096 20 9
	sleep 3
	load backup read "$other" 65536 0 3 24
	end
}

verify() {
	assert_ge "$(saw db worst_ms)" 50 "the database's wait"
	diagnose "both client" crowded_out
	finds_once "both client" crowded_out "$(names source backup) and $(names victim db)"
}
