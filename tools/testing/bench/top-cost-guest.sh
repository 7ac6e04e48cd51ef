# SPDX-License-Identifier: GPL-2.0
# The guests' half of top-cost.
set -e
# shellcheck source=scripts/lab/guest.sh
. /src/scripts/lab/guest.sh

READS=1000

start_top() {
	rm -f top.prom
	rdmatrace top --source bpf --openmetrics top.prom &
	wait_for 600 eval "test -e top.prom || ! kill -0 $!"
	test -e top.prom
}

start_nfsdist() {
	rm -f nfsdist.out
	stdbuf -oL ./nfsdist >nfsdist.out &
	wait_for 600 grep -sq Tracing nfsdist.out
}

start_record() {
	rm -f record.err
	rdmatrace record -f -o record.dat 2>record.err &
	wait_for 600 grep -sq recording record.err
}

stop_tool() {
	kill -TERM $!
	wait $! || true
}

cpu_ns() {
	awk '{ ns += $1 } END { printf "%.0f\n", ns }' /proc/$!/task/*/schedstat
}

reads() {
	dd if=/run/nfs/data of=/dev/null bs=4k count="$1" iflag=direct status=none
}

# What ran just before changes a read by some 700 instructions, so it is the same each time.
time_reads() {
	reads $READS
	./timed-io read /run/nfs/data $READS middle
}

# Ten seconds of reads, and so one update at the service's interval.
measure_user_space() {
	local cpu began

	cpu=$(cpu_ns) began=$(date +%s%N)
	for _ in {1..6}; do reads 11000; done
	echo "user $(($(cpu_ns) - cpu)) $(($(date +%s%N) - began))"
}

measure_maps() {
	start_top
	echo "$(($(cut -d- -f2 /sys/devices/system/cpu/possible) + 1))" \
		"$(awk '/^map_type/ { map = FILENAME } /^memlock/ && map == FILENAME { n += $2 }
			END { print n }' /proc/$!/fdinfo/*)" >/mnt/bytes
}

alternate() {
	local rounds round tool off

	rounds=$(</mnt/rounds)
	cp /src/build/bench/timed-io /src/build/libbpf-tools/usr/sbin/nfsdist .
	# Whether a woken worker preempts its waker varies, and a switch costs 4% of a read.
	echo NO_WAKEUP_PREEMPTION >/sys/kernel/debug/sched/features
	for ((round = 1; round <= rounds; round++)); do
		for tool in top nfsdist record; do
			off=$(time_reads)
			start_$tool
			echo "$tool $off $(time_reads)"
			[ $tool$round != top1 ] || measure_user_space
			stop_tool
		done
	done >figures
	cp figures /mnt
}

# program_times PID: the kernel's count of each program's runs and time. kallsyms has their
# names, by tag.
program_times() {
	awk 'FILENAME == "/proc/kallsyms" {
		if ($3 ~ /^bpf_prog_/) name[substr($3, 10, 16)] = substr($3, 27)
		next
	}
	$1 == "link_type:" { link = FILENAME }
	$1 == "prog_tag:" { tag = $2 }
	$1 == "run_time_ns:" { ns = $2 }
	$1 == "run_cnt:" && link != FILENAME { print name[tag], $2, ns }' /proc/kallsyms /proc/"$1"/fdinfo/*
}

count_side() {
	local empty hook=rpc_stats_latency

	[ "$ROLE" = client ] || hook=svc_stats_latency
	/src/build/bench/empty-hook $hook >empty.out &
	empty=$!
	wait_for 600 test -s empty.out
	start_top
	signal "$ROLE-ready"
	await client-ready
	await server-ready
	echo 1 >/proc/sys/kernel/bpf_stats_enabled
	signal "$ROLE-counting"
	if [ "$ROLE" = client ]; then
		await server-counting
		reads 10000
		signal read
	fi
	await read
	{
		echo "reads 10000"
		program_times $empty
		program_times $!
	} >"/mnt/$ROLE"
	signal "$ROLE-done"
	await server-done
}

mkdir /run/results
cd /run/results
rdma_up
if [ "${ROLE:-}" != client ]; then
	nfs_serve
	truncate -s 48M /run/export/data
	[ -z "${ROLE:-}" ] || signal serving
fi
if [ "${ROLE:-}" != server ]; then
	[ -z "${ROLE:-}" ] || await serving
	nfs_mount 3
fi
if [ "${ROLE:-}" ]; then
	count_side
elif [ -e /mnt/rounds ]; then
	alternate
else
	measure_maps
fi
