# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# The default profile is enough to name a slow disk and a lost connection. The flight
# recorder saves the loss, and nothing for the clean disconnect.

guest() {
	local build

	prepare
	for build in stock ours; do
		use_drivers $build $build
		serve
		attach
		watch $build-top top --batch --interval 2s
		watch $build-flight record --trigger disconnect --after 5s -o $build-flight
		watch $build record -o $build.dat
		load 16
		sleep 5
		disk slow 400
		sleep 3
		disk sound
		sleep 2
		nvmet_port_off 1 lab
		sleep 1.5
		nvmet_port_on 1 lab
		wait "$loader"
		mv load.json $build.json
		sleep 6
		nvme_disconnect "$ctrl"
		sleep 2
		unwatch
	done
}

verify() {
	local build

	for build in stock ours; do
		look_at $build.dat
		counts_match both 0 $build
		diagnose both slow_server connection_lost connect_rejected
		finds_once both slow_server
		finds_once both connection_lost '.cause == "peer_closed" and .recovered'
		assert_grep connection_lost $build-top.out

		assert_eq "$(find $build-flight -type f | wc -l)" 1 "$build: files saved"
		look_at $build-flight/flight-0001-*-disconnect.dat
		diagnose both slow_server connection_lost connect_rejected
		finds_once both connection_lost '.cause == "peer_closed" and .recovered'
	done
}
