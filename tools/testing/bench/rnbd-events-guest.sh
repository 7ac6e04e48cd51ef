# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The guest's half of "block-events RNBD". Each round loads both builds afresh, since
# where memory happens to lie moves the count a little.
set -e
TOP=/src
# shellcheck source=scripts/lab/guest.sh
. /src/scripts/lab/guest.sh
# shellcheck source=tools/testing/lib/rnbd-trace.sh
. /src/tools/testing/lib/rnbd-trace.sh
# shellcheck source=tools/testing/bench/count-io.sh
. /src/tools/testing/bench/count-io.sh

use() {
	fresh_modules "$1"
	rnbd_attach bench /dev/ram0
}

rdma_up
modprobe brd rd_nr=1 rd_size=4096
for _ in 1 2 3; do
	use "$STOCK_MODULES"
	measure /dev/rnbd0 stock

	use "$MODULES"
	measure /dev/rnbd0 off
	events 1
	echo 0 >"$TRACING/events/rnbd_srv/process_rdma/enable"
	echo 0 >"$TRACING/events/rtrs_srv/send_io_resp_imm/enable"
	measure /dev/rnbd0 ours
	events 1
	measure /dev/rnbd0 all
	rnbd_signal Y
	measure /dev/rnbd0 signaled
	events 0
done
