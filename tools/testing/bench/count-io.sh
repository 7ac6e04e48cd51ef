# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the guests of block-events share.

# timed-io warms up with a fifth as many again.
TIMED=300 ISSUED=360

# measure DEVICE CASE: note the instructions and the events of a write, and of a read.
measure() {
	local op count written

	for op in write read; do
		: >"$TRACING/trace"
		count=$(/run/timed-io $op "$1" $TIMED)
		written=$(awk '/^(entries|overrun):/ { n += $2 } END { print n }' "$TRACING/per_cpu/cpu0/stats")
		echo "$op $2 $count $(((written + ISSUED / 2) / ISSUED))" >>/mnt/counts
	done
}

cp /src/build/bench/timed-io /run
# Whether a woken worker preempts its waker varies, and a switch costs 4% of an I/O.
echo NO_WAKEUP_PREEMPTION >/sys/kernel/debug/sched/features
