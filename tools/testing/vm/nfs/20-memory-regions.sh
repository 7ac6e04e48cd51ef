# SPDX-License-Identifier: GPL-2.0
# MRs are created and destroyed as the RDMA core sees it, and a wait gives the pool's level.

guest() {
	begin rdma_core:mr_alloc rdma_core:mr_dereg
	nfs_mount 3
	mixed_io
	nfs_emit_state
	cat /proc/self/mountstats >mountstats
	finish
}

verify() {
	check <<'EOF'
created, destroyed = events.named("xprtrdma_mr_create"), events.named("xprtrdma_mr_destroy")
same(created.values("mr_id"), events.named("mr_alloc").values("mr_id"), "created MRs")
same(destroyed.values("mr_id"), events.named("mr_dereg").values("mr_id"), "destroyed MRs")
same(destroyed.values("conn", "mr_id"), created.values("conn", "mr_id"), "owners")
conn = events.named("xprtrdma_session_open", replay=1)[-1].conn
same(len(created.named("xprtrdma_mr_create", conn=conn)), mountstats()["mrs_allocated"], "MRs")

waits = events.named("xprtrdma_mr_wait")
assert waits, "the pool never ran out"
same(waits.values("task_id", "client_id"),
     sorted(map(task, events.named("xprtrdma_nomrs_err"))), "waits against the stock event")

owner, handle, mapped, waited = {}, {}, set(), set()
for event in events:
    if event.name == "xprtrdma_mr_create":
        owner[event.mr_id], handle[event.mr_id] = event.conn, event.handle
        same(event.mapped, 0, event)
    # On the newest kernels, only its registration shows that the write pad was mapped.
    elif event.name == "xprtrdma_mr_map" or event.name == "xprtrdma_mr_fastreg" and not task(event)[0]:
        mapped.add(event.mr_id)
        handle[event.mr_id] = segment(event)[2]
    elif event.name == "xprtrdma_mr_unmap":
        mapped.remove(event.mr_id)
    elif event.name == "xprtrdma_mr_destroy":
        same(event.get("handle", "mapped"), (handle[event.mr_id], event.mr_id in mapped), event)
    elif event.name == "xprtrdma_nomrs_err":
        mapped_before = set(mapped)
    elif event.name == "xprtrdma_mr_wait":
        pool = {mr for mr, conn in owner.items() if conn == event.conn}
        # Another CPU may be unmapping MRs while they are counted.
        assert len(pool & mapped) <= event.mapped <= len(pool & mapped_before) + 1, event
        # Later waits can overlap with the worker that adds MRs.
        assert event.total == len(pool) or event.conn in waited and event.total < len(pool), event
        waited.add(event.conn)
EOF
}
