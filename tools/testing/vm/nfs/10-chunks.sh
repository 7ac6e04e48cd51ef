# SPDX-License-Identifier: GPL-2.0
# A chunk event sums up the stock events of its segments, and agrees with mountstats.

guest() {
	begin
	nfs_mount 3
	mixed_io
	nfs_emit_state
	cat /proc/self/mountstats >mountstats
	finish
}

verify() {
	check <<'EOF'
conn = events.named("xprtrdma_session_open", replay=1)[-1].conn
totals = {"read": 0, "write": 0, "reply": 0}
segments, pads, mapped = [], 0, {}
for event in events:
    kind = re.fullmatch(r"xprtrdma_(read|write|reply)_chunk", event.name)
    if event.name == "xprtrdma_mr_map":
        mapped[segment(event)] = event
    elif event.name == "xprtrdma_chunk_wp":
        pads += 1
    elif event.name.startswith("xprtrdma_chunk_"):
        segments.append(event)
    elif event.name == "xprtrdma_mr_wait":
        # mountstats counts the segments of a chunk that ran out of MRs.
        for abandoned in segments:
            totals[abandoned.name.split("_")[-1]] += event.conn == conn
        segments = []
    elif kind:
        first = segment(segments[0])
        same({stock.name for stock in segments}, {f"xprtrdma_chunk_{kind[1]}"}, event)
        same(event.segments, len(segments), event)
        same(event.bytes, sum(segment(stock)[0] for stock in segments), event)
        same(event.get("offset", "handle"), first[1:], event)
        same(event.get("mr_id", "nents"), mapped[first].get("mr_id", "nents"), event)
        same(event.get("task_id", "client_id"), task(segments[0]), event)
        same(event.xid, event.offset >> 32, event)
        if kind[1] == "read":
            same(event.position, segments[0].pos, event)
        else:
            same(event.pad, pads, event)
        totals[kind[1]] += (event.segments + pads) * (event.conn == conn)
        segments, pads = [], 0
same(segments, [], "segments with no chunk event")

counters = mountstats()
for kind, total in totals.items():
    assert total > 0, f"no {kind} chunk"
    same(total, counters[f"{kind}_segments"], f"{kind} segments against mountstats")
inline = events.named("xprtrdma_inline_send", conn=conn).values("xid")
chunked = {xid for kind in totals
           for xid in events.named(f"xprtrdma_{kind}_chunk", conn=conn).values("xid")}
same(len(inline) + len(chunked), counters["sends"], "sends")
same(chunked.intersection(inline), set(), "calls with chunks that count as inline")

def sizes(name):
    return sorted({chunk.xid: chunk.bytes for chunk in events.named(name)}.values())

written = [4999] * 2 + [65536] * 4 + [1048576] * 2
same(sizes("xprtrdma_read_chunk"), written, "Read chunks against dd's writes")
# dd's last read of each file finds the end.
same(sizes("xprtrdma_write_chunk"), sorted(written + [4999, 65536, 1048576, 1048576]), "dd's reads")
assert events.named("xprtrdma_write_chunk", bytes=4999, pad=1)
assert any(chunk.segments > 1 for chunk in events.named("xprtrdma_write_chunk"))
EOF
}
