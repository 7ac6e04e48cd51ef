// SPDX-License-Identifier: GPL-2.0
/*
 * Tracing the completion of the NVMe over RDMA host's memory registrations.
 */
#include <linux/module.h>

#include "rdma-fastreg.h"

#define CREATE_TRACE_POINTS
#include <trace/events/nvme_rdma_fastreg.h>

/* Enabling every event of the system must not change what the driver posts. */
static bool signal_fastreg;
module_param(signal_fastreg, bool, 0644);
MODULE_PARM_DESC(signal_fastreg,
		 "Signal memory registrations while the nvme_rdma_reg_done event is on (default: N)");

/* Requests are freed only after their queue has drained, so the entry is there. */
static void nvme_rdma_signaled_reg_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct nvme_rdma_reg_signal *signal =
		container_of(wc->wr_cqe, struct nvme_rdma_reg_signal, cqe);

	trace_nvme_rdma_reg_done(signal, wc);
	if (wc->status != IB_WC_SUCCESS)
		signal->on_error(cq, wc);
	clear_bit_unlock(0, &signal->busy);
}

/**
 * nvme_rdma_signal_fastreg() - ask for a completion, if the user has opted in
 * @signal: the request's entry
 * @wr: its registration, filled in and not yet posted
 * @ctrl_id: the controller's instance
 * @qid: the queue
 * @cid: the command
 *
 * The completion queue has room for one registration of each request, and the busy
 * bit allows no more. If the post fails the bit stays set, since part of the chain
 * may be on the send queue.
 */
void nvme_rdma_signal_fastreg(struct nvme_rdma_reg_signal *signal,
			      struct ib_reg_wr *wr, int ctrl_id, u16 qid, u16 cid)
{
	if (!READ_ONCE(signal_fastreg))
		return;
	if (test_and_set_bit_lock(0, &signal->busy)) {
		trace_nvme_rdma_reg_skipped(ctrl_id, qid, cid);
		return;
	}

	signal->cqe.done = nvme_rdma_signaled_reg_done;
	signal->on_error = wr->wr.wr_cqe->done;
	signal->posted_ns = ktime_get_ns();
	signal->ctrl_id = ctrl_id;
	signal->mr = wr->mr->res.id;
	signal->rkey = wr->key;
	signal->qid = qid;
	signal->cid = cid;
	wr->wr.wr_cqe = &signal->cqe;
	wr->wr.send_flags |= IB_SEND_SIGNALED;
}
