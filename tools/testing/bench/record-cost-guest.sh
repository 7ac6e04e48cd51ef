# SPDX-License-Identifier: GPL-2.0
# The guest's half of record-cost.
set -e
# shellcheck source=scripts/lab/guest.sh
. /src/scripts/lab/guest.sh
# shellcheck source=tools/testing/lib/nfs.sh
. /src/tools/testing/lib/nfs.sh

# measure NAME [RECORDER...]
measure() {
	local name=$1

	shift
	"$@" sh -c "/run/timed-io read /run/nfs/data 1000 >$name.count"
}

cp /src/build/bench/timed-io /run
rdma_up
nfs_serve
head -c 1M /dev/urandom >/run/export/data
mkdir /run/results
cd /run/results
for module in stock ours; do
	nfs_reload $module
	nfs_mount 3
	measure $module-off
	measure $module-rdmatrace rdmatrace record -o $module-rdmatrace.dat
	measure $module-trace-cmd trace-cmd record -o $module-trace-cmd.dat -e rpcrdma -e sunrpc
	umount /run/nfs
done
cp ./* /mnt
