# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Every packet is lost for twelve seconds, under load and without multipath.

guest() {
	prepare multipath=N
	serve
	record
	attach keep_alive_tmo=120
	io_timeout 3000
	load 6
	sleep 3
	wire loss 100%
	sleep 12
	wire
	end
}

# Soft-RoCE's retries may or may not run out before the timeout.
verify() {
	judge <<'EOT'
every_queue_closes(events)
part = phase(events, "wire: loss 100%")
cause = part.one("nvme_rdma_recovery")
if cause.reason == "TIMEOUT":
    assert part.named("nvme_rdma_timeout", awaited=2), "every Send was acknowledged"
else:
    same(cause.reason, "COMPLETION", "recovery")
    assert part.named("nvme_rdma_wc_error", "nvme_rdma_wc_flush", status=cause.status)
phase(events, "wire: sound").one("nvme_rdma_ctrl_open")
same(fio()["error"], 0, "fio's error")
EOT
	ours_alone
	counts_match "$BOTH $CLIENT alone.txt" 3
	diagnose "$BOTH $CLIENT" connection_lost
	finds_once "$BOTH $CLIENT" connection_lost '.recovered and .party != "server"'
	finds "both client" connection_lost '.cause != "unknown"'
}
