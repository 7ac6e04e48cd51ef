# SPDX-License-Identifier: GPL-2.0
# Packets are lost until the device gives up.

guest() {
	tc qdisc replace dev rdma1 root netem loss 0%
	begin
	impatiently nfs_mount 3
	nfs_round_trip 4K 4K
	tc qdisc change dev rdma1 root netem loss 100%
	stat -f /run/nfs &
	wait_for 120 recorded 'xprtrdma_session_close.*by=DEVICE'
	tc qdisc change dev rdma1 root netem loss 0%
	wait $!
	wait_for 120 one_connection
	finish
	tc qdisc del dev rdma1 root
}

verify() {
	check <<'EOF'
close = events.one("xprtrdma_session_close", by="DEVICE")
error, = (event for event in events if event.name.startswith("xprtrdma_wc_")
          and event.status not in ("SUCCESS", "WR_FLUSH_ERR"))
same(error.status, "RETRY_EXC_ERR", error)
# The Receive flushes may close the connection before the error is polled.
if error.time_ns < close.time_ns - 1000000 or close.reason != "FLUSHED":
    same(close.get("reason", "wc_status"), ("COMPLETION_ERROR", error.status), close)
EOF
}
