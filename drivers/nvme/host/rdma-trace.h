/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The trace events of rdma.c, and the helpers that its call sites use. The events
 * read that file's private structures, so it includes this after them.
 */
#ifndef _NVME_RDMA_TRACE_H
#define _NVME_RDMA_TRACE_H

/* What asks for error recovery. */
struct nvme_rdma_cause {
	int qid;
	u8 reason;
	u8 status;
};

/* Not nvme_cid(), which moves on as soon as the response has been taken. */
static inline u16 nvme_rdma_cid(const struct nvme_rdma_request *req)
{
	return req->req.cmd->common.command_id;
}

#define CREATE_TRACE_POINTS
#include <trace/events/nvme_rdma.h>

/* Unloading runs the handler of device removal, for every device. */
static bool nvme_rdma_unloading;

static struct nvme_rdma_cause nvme_rdma_cause(struct nvme_rdma_queue *queue,
					      enum nvme_rdma_reason reason)
{
	return (struct nvme_rdma_cause) { nvme_rdma_queue_idx(queue), reason };
}

static struct nvme_rdma_cause nvme_rdma_wc_cause(struct nvme_rdma_queue *queue,
						 const struct ib_wc *wc)
{
	return (struct nvme_rdma_cause) {
		nvme_rdma_queue_idx(queue), NVME_RDMA_WHY_COMPLETION, wc->status
	};
}

static struct nvme_rdma_cause nvme_rdma_cm_cause(struct nvme_rdma_queue *queue,
						 const struct rdma_cm_event *ev)
{
	return nvme_rdma_cause(queue, nvme_rdma_cm_reason(ev));
}

static struct nvme_rdma_cause nvme_rdma_timeout_cause(struct nvme_rdma_request *req)
{
	if (!nvme_rdma_queue_idx(req->queue) &&
	    req->req.cmd->common.opcode == nvme_admin_keep_alive)
		return nvme_rdma_cause(req->queue, NVME_RDMA_WHY_KEEP_ALIVE);
	return nvme_rdma_cause(req->queue, NVME_RDMA_WHY_TIMEOUT);
}

/* Call once the state is RESETTING, and before any queue is stopped. */
static void nvme_rdma_trace_recovery(struct nvme_rdma_ctrl *ctrl,
				     struct nvme_rdma_cause cause)
{
	WRITE_ONCE(ctrl->stop_reason, cause.reason);
	trace_nvme_rdma_recovery(ctrl, &cause);
}

static void nvme_rdma_trace_reset(struct nvme_rdma_ctrl *ctrl)
{
	struct nvme_rdma_cause cause = { -1, NVME_RDMA_WHY_RESET };

	nvme_rdma_trace_recovery(ctrl, cause);
}

/* Until the controller is live, a queue is stopped only if the attempt fails. */
static void nvme_rdma_trace_connect(struct nvme_rdma_ctrl *ctrl)
{
	WRITE_ONCE(ctrl->stop_reason, NVME_RDMA_WHY_CONNECT_FAILED);
	trace_nvme_rdma_ctrl_connect(ctrl, false);
}

static bool nvme_rdma_deleting(struct nvme_rdma_ctrl *ctrl)
{
	enum nvme_ctrl_state state = nvme_ctrl_state(&ctrl->ctrl);

	return state == NVME_CTRL_DELETING || state == NVME_CTRL_DELETING_NOIO;
}

/* Call before nvme_delete_ctrl(), which cannot pass a reason to ->delete_ctrl. */
static void nvme_rdma_note_delete(struct nvme_rdma_ctrl *ctrl,
				  enum nvme_rdma_reason reason)
{
	if (!nvme_rdma_deleting(ctrl))
		WRITE_ONCE(ctrl->delete_reason,
			   nvme_rdma_unloading ? NVME_RDMA_WHY_UNLOAD : reason);
}

/* A deletion that this driver did not ask for came through sysfs. */
static void nvme_rdma_trace_delete(struct nvme_rdma_ctrl *ctrl)
{
	u8 reason = READ_ONCE(ctrl->delete_reason) ?: NVME_RDMA_WHY_DELETED;

	WRITE_ONCE(ctrl->stop_reason, reason);
	trace_nvme_rdma_ctrl_close(ctrl, reason);
}

static void nvme_rdma_describe(struct nvme_rdma_queue *queue,
			       struct nvme_rdma_endpoint *ep)
{
	nvme_rdma_endpoint_init(ep, queue->cm_id, queue->queue_size,
				nvme_rdma_inline_data_size(queue));
}

static void nvme_rdma_trace_queue_open(struct nvme_rdma_queue *queue)
{
	struct nvme_rdma_endpoint ep;

	WRITE_ONCE(queue->timed_out, false);
	if (trace_nvme_rdma_queue_open_enabled()) {
		nvme_rdma_describe(queue, &ep);
		trace_nvme_rdma_queue_open(queue, &ep, false);
	}
}

static __always_inline void nvme_rdma_trace_response(struct nvme_rdma_queue *queue,
						     const struct nvme_completion *cqe,
						     const struct ib_wc *wc)
{
	if (trace_nvme_rdma_response_enabled())
		trace_nvme_rdma_response(queue, cqe,
					 wc->wc_flags & IB_WC_WITH_INVALIDATE ?
					 wc->ex.invalidate_rkey : 0);
}

static void nvme_rdma_trace_send_failed(struct nvme_rdma_queue *queue,
					const struct nvme_command *cmd, int error)
{
	trace_nvme_rdma_post_failed(queue, cmd->common.command_id, "SEND", error);
}

#endif /* _NVME_RDMA_TRACE_H */
