# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The recorders write trace.dat with no other program, and one that is killed leaves a file.

guest() {
	serve
	nfs_mount 3
	mkdir -p /run/no-programs /run/written
	ln -s "$(command -v rdmatrace)" /run/no-programs
	rdmatrace() { PATH=/run/no-programs exec rdmatrace "$@"; }
	start v7 record -o v7.dat
	start v6 record --file-version 6 -o v6.dat
	start flight record --file-version 6 --trigger error --before 60m --after 0 --count 1 \
		-o /run/written
	start killed record -o /run/killed.dat
	unset -f rdmatrace
	read_blocks 200
	stop v7
	stop v6
	stop flight USR1
	wait_for 120 has_reads /run/killed.dat 200
	refute stop killed KILL
	cp /run/killed.dat killed.dat
	cp /run/written/flight-* flight.dat
	umount /run/nfs
}

verify() {
	local name

	for name in v7 v6 flight; do
		summarise $name.dat
		trace-cmd report $name.dat >$name.events 2>$name.complaints
		refute_grep . $name.complaints
		assert_eq "$(count '\[[0-9]+\] +[0-9.]+: ' $name.events)" "$(query $name.json 'd["events"]')" \
			"trace-cmd's count of events in $name.dat"
		assert_eq "$(count 'rpc_stats_latency: .* READ ' $name.events)" 200 \
			"READs that trace-cmd finds in $name.dat"
		assert_grep '^ *dd-[0-9]+ .*rpc_request: ' $name.events
		trace-cmd dump --validate $name.dat >/dev/null
	done
	assert_eq "$(head -c 11 v7.dat | tail -c 1)$(head -c 11 v6.dat | tail -c 1)" 76 "the versions"
	assert_le "$(stat -c %s v7.dat)" $(($(stat -c %s v6.dat) / 3)) "the size of version 7"

	refute trace-cmd report killed.dat 2>/dev/null
	assert_partial killed.dat 'its recorder was killed'
	for name in v7 v6 flight killed; do
		assert_eq "$(query $name.json 'ops["READ"]["completed"], kinds')" '(200, [])' "$name.dat"
	done
	assert_eq "$(owners killed.dat READ process 2>/dev/null)" 'dd: 200' "the processes in killed.dat"
}
