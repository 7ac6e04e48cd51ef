# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The guest's half of "block-events NVMe". Each round loads both builds afresh, since
# where memory happens to lie moves the count a little.
set -e
TOP=/src
# shellcheck source=scripts/lab/guest.sh
. /src/scripts/lab/guest.sh
# shellcheck source=tools/testing/lib/nvme.sh
. /src/tools/testing/lib/nvme.sh
# shellcheck source=tools/testing/bench/count-io.sh
. /src/tools/testing/bench/count-io.sh

# use stock|ours
use() {
	use_drivers "$1" "$1"
	nvmet_export lab /dev/ram0
	nvmet_listen 1 rdma "$ADDR" lab
	# The clock races ahead whenever the guest waits for a file of the host.
	ctrl=$(nvme_connect lab rdma "$ADDR" keep_alive_tmo=0)
	device=$(nvme_disk "$ctrl")
}

# switch 0|1 SYSTEM...
switch() {
	local system

	for system in "${@:2}"; do
		echo "$1" >"$TRACING/events/$system/enable"
	done
}

rdma_up
modprobe brd rd_nr=1 rd_size=4096
nvme_drivers_ready
for _ in {1..7}; do
	use stock
	measure "$device" stock

	use ours
	measure "$device" off
	switch 1 "${NVME_SYSTEMS[@]}"
	measure "$device" ours
	switch 1 nvme nvmet
	measure "$device" all
	signal_fastreg Y
	measure "$device" signaled
	switch 0 nvme nvmet "${NVME_SYSTEMS[@]}"
done
