# SPDX-License-Identifier: GPL-2.0
# The filter and the choice of events that Documentation/plain-tools.rst shows.

# example FIRST LAST: the lines of the page from one that starts with FIRST to one with LAST.
example() {
	sed -n "\\|^   $1|,\\|$2|p" "$TOP/Documentation/plain-tools.rst"
}

guest() {
	local filter

	begin
	record_stop /dev/null
	(eval "$(example 'cd /sys/kernel/tracing' 'done$')")
	filter=$(example 'trace-cmd record.* -f' '^$' | cut -d"'" -f2)
	echo "$filter" >"$TRACEFS/events/rpcrdma/xprtrdma_write_chunk/filter"
	echo 1 >"$TRACEFS/events/rpcrdma/xprtrdma_write_chunk/enable"
	: >"$TRACEFS/trace"
	echo 1 >"$TRACEFS/tracing_on"
	nfs_mount 3
	nfs_round_trip 1M 1M
	nfs_round_trip 64K 64K
	finish
	echo 0 >"$TRACEFS/events/rpcrdma/xprtrdma_write_chunk/filter"
}

verify() {
	check <<'EOF'
same(set(events.named("xprtrdma_write_chunk").values("bytes")), {1048576}, "filtered chunks")
same({event.name for event in events} - {"xprtrdma_write_chunk"},
     {f"{side}_session_{step}" for side in ("xprtrdma", "svcrdma") for step in ("open", "close")},
     "connection events")
EOF
}
