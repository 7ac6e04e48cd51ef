# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Our host with the stock target, and the other way round.

guest() {
	in_memory
	use_multipath Y
	for side in host target; do
		if [ $side = host ]; then use_drivers ours stock; else use_drivers stock ours; fi
		serve
		record
		attach
		mark fio
		run_fio $side --rw=randwrite --bsrange=4k-64k --size=1m --iodepth=8 --verify=crc32c
		end
		mv "$SCENARIO_DIR/trace.dat" $side.dat
	done
}

verify() {
	trace-cmd report -t host.dat >trace.txt 2>trace-cmd.log
	trace-cmd report -t target.dat >target.txt 2>trace-cmd.log
	refute_grep ': nvmet_rdma_' trace.txt
	refute_grep ': nvme_rdma_' target.txt
	judge <<'EOT'
same_as_fio(moved(commands(phase(events, "fio"), "nvme"), "send"), fio("host"))
same_as_fio(moved(commands(phase(load("target.txt"), "fio"), "nvmet"), "recv"), fio("target"))
for side in "host", "target":
    same((fio(side)["error"], fio(side)["read"]["io_bytes"]), (0, 1 << 20), f"fio with our {side}")
EOT
}
