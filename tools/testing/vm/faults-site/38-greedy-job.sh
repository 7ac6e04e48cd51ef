# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A Slurm job fills a link of 200 Mb/s with large reads, and small ones queue behind them.

guest() {
	local job=/sys/fs/cgroup/system.slice/slurmstepd.scope/job_4711/step_0/user/task_0

	mkdir -p $job
	wire rate 200mbit
	begin
	load shell read /run/nfs/1 4096 20 7
	sleep 2
	(echo $BASHPID >$job/cgroup.procs && exec /run/workload train read /run/nfs/2 262144 0 2.5 12)
	end
}

verify() {
	assert_ge "$(saw shell worst_ms)" 50 "the reader's wait"
	diagnose both crowded_out
	leads crowded_out "$(names source train) and $(names source 4711) and $(names victim shell)"
}
