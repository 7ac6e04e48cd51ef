/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The trace events of rdma.c, and the helpers that its call sites use. The events
 * read that file's private structures, so it includes this after them.
 */
#ifndef _NVMET_RDMA_TRACE_H
#define _NVMET_RDMA_TRACE_H

/* Recordings hold these numbers: add to them, but never change one. */
enum nvmet_rdma_drop {
	NVMET_RDMA_DROP_SHORT		= 1,
	NVMET_RDMA_DROP_NO_MEMORY	= 2,
};

#define CREATE_TRACE_POINTS
#include <trace/events/nvmet_rdma.h>

/* Until the response is queued. That posts the command's buffer again. */
static inline u16 nvmet_rdma_cmd_cid(const struct nvmet_rdma_rsp *rsp)
{
	return rsp->req.cmd->common.command_id;
}

/* From then on. */
static inline u16 nvmet_rdma_rsp_cid(const struct nvmet_rdma_rsp *rsp)
{
	return rsp->req.cqe->command_id;
}

static void nvmet_rdma_trace_open(struct nvmet_rdma_queue *queue, bool replay)
{
	struct nvme_rdma_endpoint ep;

	if (!queue->host_qid)
		trace_nvmet_rdma_ctrl_open(queue->nvme_sq.ctrl, replay);
	if (trace_nvmet_rdma_queue_open_enabled()) {
		nvme_rdma_endpoint_init(&ep, queue->cm_id, queue->recv_queue_size,
					queue->host_qid ? queue->dev->inline_data_size : 0);
		trace_nvmet_rdma_queue_open(queue, &ep, replay);
	}
}

/* Completions still come after the controller is freed, so its id is copied. */
static u16 nvmet_rdma_install_queue(struct nvmet_sq *sq)
{
	struct nvmet_rdma_queue *queue =
		container_of(sq, struct nvmet_rdma_queue, nvme_sq);

	WRITE_ONCE(queue->cntlid, sq->ctrl->cntlid);
	nvmet_rdma_trace_open(queue, false);

	return NVME_SC_SUCCESS;
}

/* Call before the release work is queued: that puts the controller. */
static void nvmet_rdma_trace_close(struct nvmet_rdma_queue *queue,
				   enum nvme_rdma_reason reason)
{
	struct nvmet_ctrl *ctrl = READ_ONCE(queue->nvme_sq.ctrl);

	trace_nvmet_rdma_queue_close(queue, reason);
	if (ctrl && !queue->host_qid)
		trace_nvmet_rdma_ctrl_close(ctrl, reason);
}

static enum nvme_rdma_reason nvmet_rdma_delete_reason(const struct nvmet_ctrl *ctrl)
{
	return READ_ONCE(ctrl->csts) & NVME_CSTS_CFS ? NVME_RDMA_WHY_CTRL_FATAL :
						       NVME_RDMA_WHY_DELETED;
}

/* Neither event fires for a completion that succeeded. */
static __always_inline void nvmet_rdma_trace_wc(struct nvmet_rdma_queue *queue,
						const struct ib_wc *wc,
						const char *op)
{
	trace_nvmet_rdma_wc_error(queue, wc, op);
	trace_nvmet_rdma_wc_flush(queue, wc, op);
}

static __always_inline void nvmet_rdma_trace_response(const struct nvmet_rdma_rsp *rsp)
{
	const struct ib_send_wr *wr = &rsp->send_wr;

	if (trace_nvmet_rdma_response_enabled())
		trace_nvmet_rdma_response(rsp->queue, rsp->req.cqe,
					  wr->opcode == IB_WR_SEND_WITH_INV ?
					  wr->ex.invalidate_rkey : 0);
}

/* This can complete and free the request before it returns. */
static __always_inline void nvmet_rdma_execute(struct nvmet_rdma_rsp *rsp)
{
	trace_nvmet_rdma_execute(rsp->queue, rsp->req.cmd);
	rsp->req.execute(&rsp->req);
}

static __always_inline int nvmet_rdma_post_response(struct nvmet_rdma_rsp *rsp,
						    struct ib_qp *qp,
						    const struct ib_send_wr *wr)
{
	int ret = ib_post_send(qp, wr, NULL);

	if (unlikely(ret))
		trace_nvmet_rdma_post_failed(rsp->queue, nvmet_rdma_rsp_cid(rsp),
					     "SEND", ret);
	return ret;
}

#endif /* _NVMET_RDMA_TRACE_H */
