# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Every command is followed through both sides, and the totals are fio's.

guest() {
	modprobe sd_mod
	modprobe scsi_debug dev_size_mb=8 lbpu=1 lbpws=1 delay=0
	wait_for 100000 test -b /dev/sda
	prepare
	serve /dev/sda
	record
	attach
	mark unsignalled
	read_blocks "$device" 2
	signal_fastreg Y
	mark fio
	run_fio load --rw=randwrite --bssplit=4k/40:8k/20:64k/30:256k/10 --size=3m --iodepth=8 \
		--verify=crc32c
	signal_fastreg N
	mark others
	sync "$device"
	blkdiscard -f --offset 4M --length 1M "$device"
	blkdiscard -f --zeroout --offset 6M --length 64K "$device"
	end
}

verify() {
	"$TOP/tools/testing/events/check-events" trace.dat "${NVME_SYSTEMS[@]}"
	judge <<'EOT'
pairs = whole_commands(events)
every_queue_closes(events)
same(fio()["error"], 0, "fio's error")
assert fio()["read"]["total_ios"] > 40
for side, start in ("nvme", "send"), ("nvmet", "recv"):
    same_as_fio(moved(commands(phase(events, "fio"), side), start), fio())

for host, target in pairs:
    opcode = host["send"].opcode
    if opcode in (FLUSH, WRITE_ZEROES):
        assert "map" not in host and "map" not in target
        continue
    inline = opcode != READ and host["map"].length <= 4096
    same((host["map"].mapping, target["map"].mapping),
         ("INLINE", "INLINE") if inline else ("FRWR", "KEYED"), "mapping")
    same(("read" in target, "write" in target), (opcode == WRITE and not inline, opcode == READ),
         "RDMA Read and Write")
same(set(phase(events, "others").named("nvme_rdma_send").values("opcode")) - {KEEP_ALIVE},
     {FLUSH, DISCARD, WRITE_ZEROES}, "other commands")

# A registration completes only if that was asked for.
same(phase(events, "unsignalled").named("nvme_rdma_reg_done"), [], "completions")
done = phase(events, "fio").named("nvme_rdma_reg_done", status="SUCCESS")
same(done.values("cid", "rkey"), phase(events, "fio").named("nvme_rdma_reg").values("cid", "rkey"),
     "registrations")
import os
slack_ns = 10000 * int(os.environ.get("SLOWDOWN", 1))
for host, _ in pairs:
    if "reg_done" in host:
        assert 0 < host["reg_done"].post_to_cqe_ns <= host.ms("reg", "reg_done") * MS + slack_ns
same(events.named("nvme_rdma_recovery", "nvme_rdma_wc_error", "nvmet_rdma_wc_error"), [], "faults")
EOT
	ours_alone
	counts_match "$BOTH $CLIENT $SERVER alone.txt" 5
	diagnose "$BOTH $CLIENT $SERVER alone.txt"
	for view in $BOTH $CLIENT $SERVER alone.txt; do
		assert_eq "$(operation "$view" WRITE .bytes)" "$(fio_says load write io_bytes)" "$view: bytes"
	done
	stages_add_up both
}
