// SPDX-License-Identifier: GPL-2.0
/*
 * Tracing the completion of FastReg work requests, and the MR pool.
 */

#include <linux/module.h>

#include "xprt_rdma.h"
#include <trace/events/rpcrdma.h>

/* frwr_map() puts the xid in the upper half of the offset. The write pad has no RPC. */
static u32 frwr_mr_xid(const struct rpcrdma_mr *mr)
{
	return mr->mr_req ? upper_32_bits(mr->mr_offset) : 0;
}

#define CREATE_TRACE_POINTS
#include <trace/events/rpcrdma_mr.h>

/* patch: rpcrdma_fastreg */
/* Enabling every event of the system must not change what the driver does. */
static bool signal_fastreg;
module_param(signal_fastreg, bool, 0644);
MODULE_PARM_DESC(signal_fastreg,
		 "Signal FastReg work requests while the event xprtrdma_fastreg_done is enabled");

/*
 * The MR outlives this completion, because MRs are freed only after the QP has
 * drained. Its RPC may not, so nothing but the snapshot describes that.
 */
static void frwr_wc_signaled_fastreg(struct ib_cq *cq, struct ib_wc *wc)
{
	struct rpcrdma_mr *mr = container_of(wc->wr_cqe, struct rpcrdma_mr, mr_signal.cqe);

	if (wc->status != IB_WC_SUCCESS)
		trace_xprtrdma_wc_fastreg(wc, &mr->mr_cid);
	trace_xprtrdma_fastreg_done(mr, &mr->mr_signal.posted, wc);
	clear_bit_unlock(0, &mr->mr_signal.busy);

	rpcrdma_flush_disconnect(cq->cq_context, wc);
}

/**
 * frwr_signal_fastreg - Ask for a completion of a FastReg, if the user opted in
 * @mr: MR whose mr_regwr is ready to post
 *
 * The Send CQ has room for every WR, and the busy bit allows each MR one entry.
 * If the post fails, the bit stays set: part of the chain may be on the queue.
 */
void frwr_signal_fastreg(struct rpcrdma_mr *mr)
{
	struct frwr_signal *signal = &mr->mr_signal;

	if (!READ_ONCE(signal_fastreg))
		return;
	if (test_and_set_bit_lock(0, &signal->busy)) {
		trace_xprtrdma_fastreg_skipped(mr, FRWR_SKIP_BUSY);
		return;
	}
	signal->posted.xid = frwr_mr_xid(mr);
	signal->posted.handle = mr->mr_handle;
	signal->posted.time_ns = ktime_get_ns();
	signal->cqe.done = frwr_wc_signaled_fastreg;
	mr->mr_regwr.wr.wr_cqe = &signal->cqe;
	mr->mr_regwr.wr.send_flags |= IB_SEND_SIGNALED;
}

/* The write pad is never signaled. Say so, or registrations would not add up. */
void frwr_trace_write_pad(const struct rpcrdma_mr *mr)
{
	if (trace_xprtrdma_fastreg_done_enabled() && READ_ONCE(signal_fastreg))
		trace_xprtrdma_fastreg_skipped(mr, FRWR_SKIP_WRITE_PAD);
}

/* patch: end */
/* An unsignaled FastReg completes only when it fails. */
void frwr_trace_unsignaled(const struct rpcrdma_mr *mr, const struct ib_wc *wc)
{
	struct frwr_posted posted = { .xid = frwr_mr_xid(mr), .handle = mr->mr_handle };

	trace_xprtrdma_fastreg_done(mr, &posted, wc);
}

void frwr_trace_mr_wait(struct rpcrdma_xprt *r_xprt, const struct rpcrdma_req *req)
{
	struct rpcrdma_buffer *buf = &r_xprt->rx_buf;
	unsigned int total = 0, mapped = 0;
	struct rpcrdma_mr *mr;

	if (!trace_xprtrdma_mr_wait_enabled())
		return;

	spin_lock(&buf->rb_lock);
	list_for_each_entry(mr, &buf->rb_all_mrs, mr_all) {
		total++;
		/* Completions unmap without the lock. A level may be off by one. */
		mapped += !!data_race(mr->mr_device);
	}
	spin_unlock(&buf->rb_lock);
	trace_xprtrdma_mr_wait(r_xprt, req, total, mapped);
}
