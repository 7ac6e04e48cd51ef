# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# The host's global key, and the target's shared receive queue.

guest() {
	prepare ours ours register_always=N use_srq=Y
	serve
	record
	attach
	head -c 4k /dev/urandom >written
	dd if=written of="$device" bs=4k oflag=direct status=none
	mark single
	dd if="$device" of=fetched bs=4k count=1 iflag=direct status=none
	end
}

verify() {
	cmp written fetched
	judge <<'EOT'
whole_commands(events)
same(phase(events, "single").one("nvme_rdma_map").get("mapping", "length"), ("SINGLE", 4096), "map")
same(phase(events, "single").named("nvme_rdma_reg"), [], "registrations")
device = events.one("nvmet_rdma_device_add")
same(device.get("device", "srqs", "srq_size", "inline_size"), ("rxe0", 1, 1024, 4096), "device")
EOT
}
