# SPDX-License-Identifier: GPL-2.0
#
# The benchmark of the NVMe over RDMA events.

.PHONY: bench-nvme-events
bench: bench-nvme-events
bench-nvme-events: instrumented-modules $(BUILD)/bench/timed-io
	$(Q)tools/testing/bench/block-events NVMe $(RELEASES)
