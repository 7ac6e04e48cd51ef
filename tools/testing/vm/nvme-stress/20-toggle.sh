# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Events, signalling and replays come and go under verified I/O, while both sides force
# reconnects. Then the modules are removed, with the events on and a controller live.

guest() {
	local round loader

	use_drivers ours ours signal_fastreg=Y
	serve
	attach "$PATIENT"
	switch_events 1
	rm -f /run/enough
	run_fio verified --rw=randwrite --bsrange=4k-120k --size=1m --iodepth=8 --verify=crc32c \
		--verify_backlog=8 --verify_fatal=1 --time_based --runtime=1000 --rate_iops=40 \
		--trigger-file=/run/enough &
	loader=$!
	for round in 1 2 3 4; do
		: >"$TRACING/trace"
		wait_for 120 grep -q 'nvmet_rdma_read_done: .* qid=[1-9]' "$TRACING/trace"
		if ((round % 2)); then
			echo 1 >"/sys/class/nvme/$ctrl/reset_controller" &
		else
			{ nvmet_port_off 1 lab && nvmet_port_on 1 lab; } &
		fi
		emit_state
		switch_events 0
		signal_fastreg N
		emit_state
		switch_events 1
		signal_fastreg Y
		emit_state
		# A reset reports an error if its first attempt to connect fails.
		wait $! || true
		wait_for 120 nvme_is "$ctrl" live
	done
	: >"$TRACING/trace"
	wait_for 120 grep -q 'nvme_rdma_reg_done: .* qid=[1-9]' "$TRACING/trace"
	touch /run/enough
	wait $loader

	rmmod nvme_rdma
	nvme_down
	wait_for 60 rmmod nvmet_rdma
	ls /sys/module /sys/kernel/debug "$TRACING/events" >left
}

verify() {
	assert_eq "$(jq -s 'last.jobs[0].error' verified.json)" 0 "fio's error"
	assert_ge "$(jq -s 'last.jobs[0].read.total_ios' verified.json)" 8 'verified reads'
	assert_ge "$(count 'creating [0-9]+ I/O queues' dmesg.log)" 5 connects
	refute_grep 'nvmet?_rdma' left
}
