# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# The only path stays down until the host fails its I/O, which then sends no command.

guest() {
	local multipath

	in_memory
	for multipath in Y N; do
		use_multipath $multipath
		use_drivers ours ours
		serve
		record
		attach fast_io_fail_tmo=2
		# The errors are EIO with multipath, and ENOLINK without.
		load 8 --continue_on_error=all --ignore_error=5:67,5:67
		sleep 2
		nvmet_port_off 1 lab
		sleep 4.5
		nvmet_port_on 1 lab
		end
		mv "$SCENARIO_DIR/trace.dat" $multipath.dat
		mv load.json $multipath.json
	done
}

verify() {
	local multipath

	for multipath in Y N; do
		look_at $multipath.dat
		diagnose "$BOTH $CLIENT" connection_lost connect_rejected io_errors
		finds_once "$BOTH $CLIENT" connection_lost .recovered
		for view in $BOTH $CLIENT; do
			read_view report "$view"
			assert_eq "$(reported "$view" '.requests | "\(.errors) \(.pending)"')" \
				"$(jq '.jobs[0].total_err' $multipath.json) 0" \
				"multipath=$multipath, view $view: failed and pending"
		done
	done
}
