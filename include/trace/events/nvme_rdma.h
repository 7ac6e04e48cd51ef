/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Events of the NVMe over RDMA host. <trace/misc/nvme_rdma.h> explains the common
 * fields. ctrl_id is the N of /dev/nvmeN, and survives a reconnect.
 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM nvme_rdma

#if !defined(_TRACE_EVENTS_NVME_RDMA_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TRACE_EVENTS_NVME_RDMA_H

#include <linux/nvme-rdma-trace.h>
#include <linux/tracepoint.h>

#define NVME_RDMA_QUEUE		nvme_rdma_queue
#define NVME_RDMA_ID_FORMAT	"ctrl_id=%d qid=%d"
#define NVME_RDMA_ID_VALUES	__entry->ctrl_id, __entry->qid

#define NVME_RDMA_ID_FIELDS						\
	__field(int, ctrl_id)						\
	__field(int, qid)

#define NVME_RDMA_ID_ASSIGN(q)						\
	do {								\
		__entry->ctrl_id = (q)->ctrl->ctrl.instance;		\
		__entry->qid = nvme_rdma_queue_idx(q);			\
	} while (0)

#include <trace/misc/nvme_rdma.h>

TRACE_DEFINE_ENUM(NVME_CTRL_NEW);
TRACE_DEFINE_ENUM(NVME_CTRL_LIVE);
TRACE_DEFINE_ENUM(NVME_CTRL_RESETTING);
TRACE_DEFINE_ENUM(NVME_CTRL_CONNECTING);
TRACE_DEFINE_ENUM(NVME_CTRL_DELETING);
TRACE_DEFINE_ENUM(NVME_CTRL_DELETING_NOIO);
TRACE_DEFINE_ENUM(NVME_CTRL_DEAD);

#define nvme_rdma_show_state(x)						\
	__print_symbolic(x,						\
		{ NVME_CTRL_NEW, "NEW" },				\
		{ NVME_CTRL_LIVE, "LIVE" },				\
		{ NVME_CTRL_RESETTING, "RESETTING" },			\
		{ NVME_CTRL_CONNECTING, "CONNECTING" },			\
		{ NVME_CTRL_DELETING, "DELETING" },			\
		{ NVME_CTRL_DELETING_NOIO, "DELETING_NOIO" },		\
		{ NVME_CTRL_DEAD, "DEAD" })

/*
 * Controllers
 */

/*
 * cntlid is the target's ctrl_id for this controller. attempt counts reconnects
 * from 1, and is 0 for a first connect and for the one that ends a reset.
 */
DECLARE_EVENT_CLASS(nvme_rdma_ctrl_class,
	TP_PROTO(struct nvme_rdma_ctrl *ctrl, bool replay),

	TP_ARGS(ctrl, replay),

	TP_STRUCT__entry(
		__field(int, ctrl_id)
		__field(int, attempt)
		__field(u32, io_queues)
		__field(u32, queue_size)
		__field(u32, keep_alive_s)
		nvme_rdma_addr(peer)
		__field(u16, cntlid)
		__field(u8, state)
		__field(u8, replay)
		nvme_rdma_name(subsysnqn, ctrl->ctrl.opts->subsysnqn, NVMF_NQN_SIZE)
		nvme_rdma_name(hostnqn, ctrl->ctrl.opts->host->nqn, NVMF_NQN_SIZE - 1)
	),

	TP_fast_assign(
		__entry->ctrl_id = ctrl->ctrl.instance;
		__entry->attempt = ctrl->ctrl.nr_reconnects;
		__entry->io_queues = ctrl->ctrl.queue_count - 1;
		__entry->queue_size = ctrl->ctrl.sqsize + 1;
		__entry->keep_alive_s = ctrl->ctrl.kato;
		nvme_rdma_copy_addr(__entry->peer, &ctrl->addr);
		__entry->cntlid = ctrl->ctrl.cntlid;
		__entry->state = nvme_ctrl_state(&ctrl->ctrl);
		__entry->replay = replay;
		nvme_rdma_assign_name(subsysnqn, ctrl->ctrl.opts->subsysnqn);
		nvme_rdma_assign_name(hostnqn, ctrl->ctrl.opts->host->nqn);
	),

	TP_printk("ctrl_id=%d cntlid=%u state=%s attempt=%d io_queues=%u queue_size=%u keep_alive_s=%u peer=%pISpc replay=%u subsysnqn=%s hostnqn=%s",
		  __entry->ctrl_id, __entry->cntlid,
		  nvme_rdma_show_state(__entry->state), __entry->attempt,
		  __entry->io_queues, __entry->queue_size,
		  __entry->keep_alive_s, __entry->peer, __entry->replay,
		  __get_str(subsysnqn), __get_str(hostnqn))
);

#define DEFINE_NVME_RDMA_CTRL_EVENT(name)				\
	DEFINE_EVENT(nvme_rdma_ctrl_class, name,			\
		TP_PROTO(struct nvme_rdma_ctrl *ctrl, bool replay),	\
		TP_ARGS(ctrl, replay))

/* An attempt to connect begins. cntlid and the sizes are not settled yet. */
DEFINE_NVME_RDMA_CTRL_EVENT(nvme_rdma_ctrl_connect);

/* All queues are connected, and the controller takes I/O. */
DEFINE_NVME_RDMA_CTRL_EVENT(nvme_rdma_ctrl_open);

/* The attempt failed. */
TRACE_EVENT(nvme_rdma_ctrl_failed,
	TP_PROTO(struct nvme_rdma_ctrl *ctrl, int ret),

	TP_ARGS(ctrl, ret),

	TP_STRUCT__entry(
		__field(int, ctrl_id)
		__field(int, attempt)
		__field(int, error)
		__field(u16, nvme_status)
	),

	TP_fast_assign(
		__entry->ctrl_id = ctrl->ctrl.instance;
		__entry->attempt = ctrl->ctrl.nr_reconnects;
		__entry->error = min(ret, 0);
		__entry->nvme_status = max(ret, 0);
	),

	TP_printk("ctrl_id=%d attempt=%d error=%d nvme_status=0x%x",
		  __entry->ctrl_id, __entry->attempt, __entry->error,
		  __entry->nvme_status)
);

/*
 * A live controller starts to tear down its queues, in order to reconnect. Only
 * the cause that changed its state is traced, so this fires once for an outage.
 * qid is -1 for a reset, and status belongs to the reason COMPLETION.
 */
TRACE_EVENT(nvme_rdma_recovery,
	TP_PROTO(struct nvme_rdma_ctrl *ctrl, const struct nvme_rdma_cause *cause),

	TP_ARGS(ctrl, cause),

	TP_STRUCT__entry(
		NVME_RDMA_ID_FIELDS
		__field(u8, reason)
		__field(u8, status)
	),

	TP_fast_assign(
		__entry->ctrl_id = ctrl->ctrl.instance;
		__entry->qid = cause->qid;
		__entry->reason = cause->reason;
		__entry->status = cause->status;
	),

	TP_printk(NVME_RDMA_ID_FORMAT " reason=%s status=%s",
		  NVME_RDMA_ID_VALUES, nvme_rdma_show_reason(__entry->reason),
		  rdma_show_wc_status(__entry->status))
);

/* This attempt will begin after delay_s. max_attempts is -1 for no limit. */
TRACE_EVENT(nvme_rdma_reconnect_wait,
	TP_PROTO(struct nvme_rdma_ctrl *ctrl),

	TP_ARGS(ctrl),

	TP_STRUCT__entry(
		__field(int, ctrl_id)
		__field(int, attempt)
		__field(int, max_attempts)
		__field(u32, delay_s)
	),

	TP_fast_assign(
		__entry->ctrl_id = ctrl->ctrl.instance;
		__entry->attempt = ctrl->ctrl.nr_reconnects + 1;
		__entry->max_attempts = ctrl->ctrl.opts->max_reconnects;
		__entry->delay_s = ctrl->ctrl.opts->reconnect_delay;
	),

	TP_printk("ctrl_id=%d attempt=%d max_attempts=%d delay_s=%u",
		  __entry->ctrl_id, __entry->attempt, __entry->max_attempts,
		  __entry->delay_s)
);

/* The controller goes for good. Queues that are still open close next. */
TRACE_EVENT(nvme_rdma_ctrl_close,
	TP_PROTO(struct nvme_rdma_ctrl *ctrl, enum nvme_rdma_reason reason),

	TP_ARGS(ctrl, reason),

	TP_STRUCT__entry(
		__field(int, ctrl_id)
		__field(u8, reason)
	),

	TP_fast_assign(
		__entry->ctrl_id = ctrl->ctrl.instance;
		__entry->reason = reason;
	),

	TP_printk("ctrl_id=%d reason=%s",
		  __entry->ctrl_id, nvme_rdma_show_reason(__entry->reason))
);

/*
 * Queues
 */

/* The connection manager reports on a queue. */
DEFINE_NVME_RDMA_CM_EVENT(nvme_rdma_cm_event);

/* The peer rejected the connection. nvme_reject is NONE if nothing listens. */
DEFINE_NVME_RDMA_REJECTED_EVENT(nvme_rdma_rejected);

/* The RDMA connection of a queue could not be made. */
DEFINE_NVME_RDMA_FAILED_EVENT(nvme_rdma_cm_failed);

/* It was made, but the Connect command or its authentication failed. */
DEFINE_NVME_RDMA_FAILED_EVENT(nvme_rdma_connect_failed);

/* The Connect command succeeded. */
DEFINE_NVME_RDMA_OPEN_EVENT(nvme_rdma_queue_open);

/* A queue that opened is about to be disconnected and drained. */
TRACE_EVENT(nvme_rdma_queue_close,
	TP_PROTO(struct nvme_rdma_queue *queue),

	TP_ARGS(queue),

	TP_STRUCT__entry(
		NVME_RDMA_ID_FIELDS
		__field(u8, reason)
	),

	TP_fast_assign(
		NVME_RDMA_ID_ASSIGN(queue);
		__entry->reason = READ_ONCE(queue->timed_out) ?
				  NVME_RDMA_WHY_TIMEOUT :
				  READ_ONCE(queue->ctrl->stop_reason);
	),

	TP_printk(NVME_RDMA_ID_FORMAT " reason=%s",
		  NVME_RDMA_ID_VALUES, nvme_rdma_show_reason(__entry->reason))
);

/* The device reports on a queue pair. The driver does nothing about it. */
DEFINE_NVME_RDMA_QP_EVENT(nvme_rdma_qp_event);

/* A work request failed. */
DEFINE_NVME_RDMA_WC_EVENT(nvme_rdma_wc_error, wc->status != IB_WC_WR_FLUSH_ERR);

/* A work request was flushed, as every posted Receive is at each close. */
DEFINE_NVME_RDMA_WC_EVENT(nvme_rdma_wc_flush, wc->status == IB_WC_WR_FLUSH_ERR);

/* The device refused a work request, or, with op=MAP, data could not be mapped. */
DEFINE_NVME_RDMA_POST_FAILED_EVENT(nvme_rdma_post_failed);

/*
 * Commands. An Asynchronous Event Request is no request, and has none of these.
 */

/* The data of a command is mapped. One without data has no such event. */
DEFINE_NVME_RDMA_MAP_EVENT(nvme_rdma_map);

/* The command is about to be posted, behind its registration if it has one. */
DEFINE_NVME_RDMA_CMD_EVENT(nvme_rdma_send);

/* That Send completed, well or not. This may come after the response. */
DEFINE_NVME_RDMA_DONE_EVENT(nvme_rdma_send_done);

/* A response arrived. It has not been matched with a command yet. */
DEFINE_NVME_RDMA_RESPONSE_EVENT(nvme_rdma_response);

/*
 * The block layer's timer ran out, which can happen again to the same command.
 * awaited is 2 if not even the Send has completed, and 1 if one thing is left:
 * as a rule, the response.
 */
TRACE_EVENT(nvme_rdma_timeout,
	TP_PROTO(struct nvme_rdma_request *req),

	TP_ARGS(req),

	TP_STRUCT__entry(
		NVME_RDMA_ID_FIELDS
		__field(u32, timeout_ms)
		__field(u16, cid)
		__field(u8, opcode)
		__field(u8, awaited)
		__field(u8, state)
	),

	TP_fast_assign(
		NVME_RDMA_ID_ASSIGN(req->queue);
		__entry->timeout_ms =
			jiffies_to_msecs(blk_mq_rq_from_pdu(req)->timeout);
		__entry->cid = nvme_rdma_cid(req);
		__entry->opcode = req->req.cmd->common.opcode;
		__entry->awaited = refcount_read(&req->ref);
		__entry->state = nvme_ctrl_state(req->req.ctrl);
	),

	TP_printk(NVME_RDMA_ID_FORMAT
		  " cid=%u opcode=0x%02x timeout_ms=%u awaited=%u state=%s",
		  NVME_RDMA_ID_VALUES, __entry->cid, __entry->opcode,
		  __entry->timeout_ms, __entry->awaited,
		  nvme_rdma_show_state(__entry->state))
);

/*
 * Memory regions
 */

/* mr is the id that "rdma resource show mr" calls mrn. */
DECLARE_EVENT_CLASS(nvme_rdma_mr_class,
	TP_PROTO(struct nvme_rdma_request *req),

	TP_ARGS(req),

	TP_STRUCT__entry(
		NVME_RDMA_ID_FIELDS
		__field(u32, mr)
		__field(u32, rkey)
		__field(u32, length)
		__field(u16, cid)
	),

	TP_fast_assign(
		NVME_RDMA_ID_ASSIGN(req->queue);
		__entry->mr = req->mr->res.id;
		__entry->rkey = req->mr->rkey;
		__entry->length = req->mr->length;
		__entry->cid = nvme_rdma_cid(req);
	),

	TP_printk(NVME_RDMA_ID_FORMAT " cid=%u mr=%u rkey=0x%08x length=%u",
		  NVME_RDMA_ID_VALUES, __entry->cid, __entry->mr, __entry->rkey,
		  __entry->length)
);

#define DEFINE_NVME_RDMA_MR_EVENT(name)					\
	DEFINE_EVENT(nvme_rdma_mr_class, name,				\
		TP_PROTO(struct nvme_rdma_request *req),		\
		TP_ARGS(req))

/* An MR was taken from the queue's pool; its registration goes with the Send. */
DEFINE_NVME_RDMA_MR_EVENT(nvme_rdma_reg);

/* The response invalidated the MR. */
DEFINE_NVME_RDMA_MR_EVENT(nvme_rdma_remote_inv);

/* It did not, so the host is about to post a Local Invalidate. */
DEFINE_NVME_RDMA_MR_EVENT(nvme_rdma_local_inv);

/* That Local Invalidate completed, well or not. */
DEFINE_NVME_RDMA_DONE_EVENT(nvme_rdma_local_inv_done);

/* The MR returns to the pool. That of a cancelled command was not invalidated. */
DEFINE_NVME_RDMA_MR_EVENT(nvme_rdma_mr_release);

#endif /* _TRACE_EVENTS_NVME_RDMA_H */

#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE nvme_rdma
#include <trace/define_trace.h>
