# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# RNBD counts match fio's. With stock modules, not even the full profile may enable
# the RTRS events that oops when a connect fails.

guest() {
	local build

	modprobe brd rd_nr=1 rd_size=8192
	for build in stock ours; do
		rnbd_insmod "$([ $build = ours ] && echo "$MODULES" || echo "$STOCK_MODULES")"
		rnbd_attach lab /dev/ram0
		start $build-full record --profile full -o /run/rnbd-$build-full.dat
		cat "$TRACEFS/instances/rdmatrace-${PID[$build-full]}/set_event" >$build.enabled
		start $build record -o /run/rnbd-$build.dat
		mixed_io /dev/rnbd0 $build.fio
		stop $build
		# The guest has no route to this address, so the connect fails at once.
		refute rnbd_attach nowhere /dev/ram0 path=ip:198.51.100.1
		stop $build-full
		mv /run/rnbd-$build.dat $build.dat
		rnbd_rmmod
	done
}

verify() {
	local build

	for build in stock ours; do
		summarise $build.dat
		assert_matches_fio $build.json $build.fio
	done
	trace-cmd report ours.dat >ours.txt
	assert_grep ' block_bio_queue: ' ours.txt
	refute_grep ' block_rq_issue: ' ours.txt
	assert_grep '^rnbd_srv:process_rdma$' stock.enabled
	refute_grep '^rtrs_' stock.enabled
	assert_grep '^rtrs_clt:rtrs_clt_close_conns$' ours.enabled
}
