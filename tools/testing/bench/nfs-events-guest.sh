# SPDX-License-Identifier: GPL-2.0
# The guest's half of nfs-events. Each round loads both modules afresh, since
# where memory happens to lie moves the count a little.
set -e
# shellcheck source=scripts/lab/guest.sh
. /src/scripts/lab/guest.sh
# shellcheck source=tools/testing/lib/nfs.sh
. /src/tools/testing/lib/nfs.sh

measure() {
	local count

	count=$(/run/timed-io read /run/nfs/data 500)
	echo "$1 $count" >>/mnt/counts
}

use() {
	nfs_reload "$1"
	nfs_mount 3
}

cp /src/build/bench/timed-io /run
# Whether a wakeup preempts depends on past run times. That adds or removes a whole
# context switch for a stretch of reads, which is more than the events cost.
echo NO_WAKEUP_PREEMPTION >/sys/kernel/debug/sched/features
rdma_up
nfs_serve
head -c 1M /dev/urandom >/run/export/data
for _ in {1..9}; do
	use stock
	measure stock
	umount /run/nfs

	use ours
	measure off
	nfs_our_events >"$TRACEFS/set_event"
	measure ours
	nfs_signal Y
	measure signaled
	nfs_signal N
	echo 'rpcrdma:*' >"$TRACEFS/set_event"
	measure all
	: >"$TRACEFS/set_event"
	umount /run/nfs
done
