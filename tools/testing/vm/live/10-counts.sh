# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Two recorders and top watch one workload at once, from after the mount. All
# must count what fio and mountstats do, and the default profile must miss nothing.

guest() {
	local build

	for build in stock ours; do
		nfs_reload $build
		nfs_mount 3
		start $build-top top --batch --openmetrics $build.prom --interval 1s
		start $build-full record --profile full -o /run/$build-full.dat
		cp /proc/self/mountstats $build.before
		date +%s%N >$build.began
		rdmatrace record -o /run/$build.dat -- \
			bash -c "$(declare -f mixed_io); mixed_io /run/nfs/data $build.fio" 2>$build.err
		date +%s%N >$build.ended
		cp /proc/self/mountstats $build.after
		stop $build-full
		stop $build-top
		assert_eq "$(stat -c %a /run/$build.dat)" 600 "the file's mode"
		mv /run/$build*.dat .
		umount /run/nfs
	done
}

# rose BUILD OP: by how much mountstats' count of OP did.
rose() {
	awk -v op="$2:" '$1 == op { n = $2 - n } END { print n }' "$1.before" "$1.after"
}

check_facts() {
	local build=$1 drivers=$2 start

	query "$build.json" '"\n".join(f"{k}={v}" for k, v in facts.items())' >"$build.facts"
	assert grep -qxF "kernel=$RELEASE" "$build.facts"
	assert grep -qxF "drivers=NFS ($drivers)" "$build.facts"
	assert_grep '^module rpcrdma=.' "$build.facts"
	assert_grep '^connections at start=.*-> 192.0.2.1:20049 \(rpcrdma rxe0 qp [0-9]+\)' "$build.facts"
	assert_grep "^mount /run/nfs=.*READ \+$(rose "$build" READ),.*WRITE \+$(rose "$build" WRITE)," \
		"$build.facts"
	assert_grep '^port rxe0/1=.*sent_pkts \+[1-9]' "$build.facts"

	rdmatrace requests --json "$build.dat" | sed -n 1p >first.json
	start=$(($(query first.json 'd["start_ns"]') + $(query "$build.json" 'd["hosts"][0]["wall_offset_ns"]')))
	assert_ge $start "$(<"$build.began")" "the first request's wall time"
	assert_le $start "$(<"$build.ended")" "the first request's wall time"
}

verify() {
	local build op file

	for build in stock ours; do
		for file in $build $build-full; do
			summarise "$file.dat"
			assert_matches_fio "$file.json" $build.fio
			assert_eq "$(query "$file.json" 'd["loss"]["gaps"], d["requests"]["pending"]')" "(0, 0)"
			assert_eq "$(query "$file.json" 'd["requests"]["both_sides"]')" \
				"$(query "$file.json" 'd["requests"]["completed"]')" "joined requests in $file"
			assert_grep "wrote /run/$file.dat: $(query "$file.json" \
				'"{:,} events, {} requests".format(d["events"], d["requests"]["completed"])') .*no events lost" \
				"$file.err"
			trace-cmd report "$file.dat" >"$file.events" 2>"$file.complaints"
			assert_eq "$(count '\[[0-9]+\] +[0-9.]+:' "$file.events")" "$(query "$file.json" 'd["events"]')" \
				"trace-cmd's count of events"
			refute_grep . "$file.complaints"
		done
		for op in READ WRITE; do
			assert_eq "$(query $build.json "ops['$op']['completed']")" "$(rose $build $op)" "${op}s"
			assert_eq "$(metric $build.prom "rdmatrace_requests_total{protocol=\"nfs\",op=\"$op\"}")" \
				"$(rose $build $op)" "top's ${op}s"
			assert_eq "$(query $build.json "sorted(ops['$op']['stages'])")" \
				"$(query $build-full.json "sorted(ops['$op']['stages'])")" "the default profile's stages"
		done
		assert_grep 'rpc_task_run_action: .*action=call_start' $build-full.events
		assert_grep '^#[0-9]+ 192.0.2.1 +up +[0-9]' $build-top.out
		assert_grep '^WRITE +[0-9]' $build-top.out
	done
	assert_grep '^ *fio-[0-9]+ .* rpc_task_begin' ours.events
	check_facts stock stock
	check_facts ours instrumented
	assert_grep 'xprtrdma_session_open: .*replay=1' ours.events
}
