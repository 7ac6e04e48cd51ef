# SPDX-License-Identifier: GPL-2.0
# The guest's half of live-memory.
set -e
# shellcheck source=scripts/lab/guest.sh
. /src/scripts/lab/guest.sh
# shellcheck source=tools/testing/lib/live.sh
. /src/tools/testing/lib/live.sh

# The most memory that a process has had, without the files that it maps. A sample of
# the present would catch top's brief peaks only now and then.
anonymous_kib() {
	awk '$1 == "VmHWM:" { peak = $2 } $1 == "RssFile:" { print peak - $2 }' "/proc/${PID[$1]}/status"
}

rdma_up
nfs_serve
head -c 4M /dev/urandom >/run/export/data
nfs_mount 3
start top top --batch --openmetrics top.prom --interval 1s
# The ring is small enough to have turned in the first third.
start flight record --trigger disconnect,error,latency=2s --after 1s --ring-size 2M --keep 3 -o /run/flight

# Reading the kernel's BTF at the start makes a peak that would hide any growth below it.
echo 5 | tee "/proc/${PID[top]}/clear_refs" >"/proc/${PID[flight]}/clear_refs"

SECONDS=0
for ((round = 1; SECONDS < $(<seconds); round++)); do
	read_blocks 500
	nfsd_stop
	nfsd_start
	dd if=/dev/zero of=/run/nfs/data bs=64k count=20 oflag=direct conv=notrunc status=none
	if ((round % 4 == 0)); then
		umount /run/nfs
		nfs_mount 3
	fi
	echo "$SECONDS $(anonymous_kib top) $(anonymous_kib flight)" >>samples
done
stop top
stop flight
