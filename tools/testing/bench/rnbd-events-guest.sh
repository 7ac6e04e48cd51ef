# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The guest's half of rnbd-events. Each round loads both builds afresh, since
# where memory happens to lie moves the count a little.
set -e
TOP=/src
# shellcheck source=scripts/lab/guest.sh
. /src/scripts/lab/guest.sh
# shellcheck source=tools/testing/lib/rnbd-trace.sh
. /src/tools/testing/lib/rnbd-trace.sh

# timed-io warms up with a fifth as many again.
TIMED=300 ISSUED=360

measure() {
	local op count written

	for op in write read; do
		: >"$TRACING/trace"
		count=$(/run/timed-io $op /dev/rnbd0 $TIMED)
		written=$(awk '/^(entries|overrun):/ { n += $2 } END { print n }' "$TRACING/per_cpu/cpu0/stats")
		echo "$op $1 $count $(((written + ISSUED / 2) / ISSUED))" >>/mnt/counts
	done
}

use() {
	fresh_modules "$1"
	rnbd_attach bench /dev/ram0
}

cp /src/build/bench/timed-io /run
# Whether a woken worker preempts its waker varies, and a switch costs 4% of an I/O.
echo NO_WAKEUP_PREEMPTION >/sys/kernel/debug/sched/features
rdma_up
modprobe brd rd_nr=1 rd_size=4096
for _ in 1 2 3; do
	use "$STOCK_MODULES"
	measure stock

	use "$MODULES"
	measure off
	events 1
	echo 0 >"$TRACING/events/rnbd_srv/process_rdma/enable"
	echo 0 >"$TRACING/events/rtrs_srv/send_io_resp_imm/enable"
	measure ours
	events 1
	measure all
	rnbd_signal Y
	measure signaled
	events 0
done
