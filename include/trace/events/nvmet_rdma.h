/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Events of the NVMe over RDMA target. <trace/misc/nvme_rdma.h> explains the
 * common fields.
 *
 * ctrl_id is the cntlid, and 0 until a queue's Connect command has succeeded.
 * queue is the driver's own number, which no two queues have at one time. It and
 * qid are -1 where there is no queue, as for a listener.
 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM nvmet_rdma

#if !defined(_TRACE_EVENTS_NVMET_RDMA_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TRACE_EVENTS_NVMET_RDMA_H

#include <linux/nvme-rdma-trace.h>
#include <linux/tracepoint.h>

#define NVME_RDMA_QUEUE		nvmet_rdma_queue
#define NVME_RDMA_ID_FORMAT	"ctrl_id=%d qid=%d queue=%d"
#define NVME_RDMA_ID_VALUES	__entry->ctrl_id, __entry->qid, __entry->queue

#define NVME_RDMA_ID_FIELDS						\
	__field(int, ctrl_id)						\
	__field(int, qid)						\
	__field(int, queue)

#define NVME_RDMA_ID_ASSIGN(q)						\
	do {								\
		__entry->ctrl_id = (q) ? READ_ONCE((q)->cntlid) : 0;	\
		__entry->qid = (q) ? (q)->host_qid : -1;		\
		__entry->queue = (q) ? (q)->idx : -1;			\
	} while (0)

#include <trace/misc/nvme_rdma.h>

TRACE_DEFINE_ENUM(NVMET_RDMA_Q_CONNECTING);
TRACE_DEFINE_ENUM(NVMET_RDMA_Q_LIVE);
TRACE_DEFINE_ENUM(NVMET_RDMA_Q_DISCONNECTING);

#define nvmet_rdma_show_state(x)					\
	__print_symbolic(x,						\
		{ NVMET_RDMA_Q_CONNECTING, "CONNECTING" },		\
		{ NVMET_RDMA_Q_LIVE, "LIVE" },				\
		{ NVMET_RDMA_Q_DISCONNECTING, "DISCONNECTING" })

/*
 * Devices and controllers
 */

/* A first queue uses the device. srqs is 0 unless receive queues are shared. */
TRACE_EVENT(nvmet_rdma_device_add,
	TP_PROTO(const struct nvmet_rdma_device *ndev),

	TP_ARGS(ndev),

	TP_STRUCT__entry(
		__field(u32, inline_size)
		__field(u32, srqs)
		__field(u32, srq_size)
		nvme_rdma_name(device, ndev->device->name, IB_DEVICE_NAME_MAX - 1)
	),

	TP_fast_assign(
		__entry->inline_size = ndev->inline_data_size;
		__entry->srqs = ndev->srq_count;
		__entry->srq_size = ndev->srq_size;
		nvme_rdma_assign_name(device, ndev->device->name);
	),

	TP_printk("inline_size=%u srqs=%u srq_size=%u device=%s",
		  __entry->inline_size, __entry->srqs, __entry->srq_size,
		  __get_str(device))
);

/* The Connect command of an admin queue made a controller. */
TRACE_EVENT(nvmet_rdma_ctrl_open,
	TP_PROTO(const struct nvmet_ctrl *ctrl, bool replay),

	TP_ARGS(ctrl, replay),

	TP_STRUCT__entry(
		__field(int, ctrl_id)
		__field(u32, keep_alive_s)
		__field(u16, port_id)
		__field(u8, replay)
		nvme_rdma_name(subsysnqn, ctrl->subsys->subsysnqn, NVMF_NQN_SIZE)
		nvme_rdma_name(hostnqn, ctrl->hostnqn, NVMF_NQN_SIZE)
	),

	TP_fast_assign(
		__entry->ctrl_id = ctrl->cntlid;
		__entry->keep_alive_s = ctrl->kato;
		__entry->port_id = le16_to_cpu(ctrl->port->disc_addr.portid);
		__entry->replay = replay;
		nvme_rdma_assign_name(subsysnqn, ctrl->subsys->subsysnqn);
		nvme_rdma_assign_name(hostnqn, ctrl->hostnqn);
	),

	TP_printk("ctrl_id=%d port_id=%u keep_alive_s=%u replay=%u subsysnqn=%s hostnqn=%s",
		  __entry->ctrl_id, __entry->port_id, __entry->keep_alive_s,
		  __entry->replay, __get_str(subsysnqn), __get_str(hostnqn))
);

/*
 * A controller's admin queue closes. shutdown is set if the host had shut the
 * controller down, and keep_alive_expired if the keep-alive timer has run out.
 */
TRACE_EVENT(nvmet_rdma_ctrl_close,
	TP_PROTO(struct nvmet_ctrl *ctrl, enum nvme_rdma_reason reason),

	TP_ARGS(ctrl, reason),

	TP_STRUCT__entry(
		__field(int, ctrl_id)
		__field(u8, reason)
		__field(u8, shutdown)
		__field(u8, keep_alive_expired)
	),

	TP_fast_assign(
		__entry->ctrl_id = ctrl->cntlid;
		__entry->reason = reason;
		__entry->shutdown = !!(READ_ONCE(ctrl->csts) & NVME_CSTS_SHST_MASK);
		__entry->keep_alive_expired =
			ctrl->kato && !delayed_work_pending(&ctrl->ka_work);
	),

	TP_printk("ctrl_id=%d reason=%s shutdown=%u keep_alive_expired=%u",
		  __entry->ctrl_id, nvme_rdma_show_reason(__entry->reason),
		  __entry->shutdown, __entry->keep_alive_expired)
);

/*
 * Queues
 */

/* The connection manager reports on a queue, or on a listener. */
DEFINE_NVME_RDMA_CM_EVENT(nvmet_rdma_cm_event);

/* The target is about to reject a request to connect. */
TRACE_EVENT(nvmet_rdma_reject,
	TP_PROTO(const struct rdma_cm_id *cm_id, enum nvme_rdma_cm_status status),

	TP_ARGS(cm_id, status),

	TP_STRUCT__entry(
		nvme_rdma_addr(local)
		nvme_rdma_addr(peer)
		__field(u16, nvme_reject)
	),

	TP_fast_assign(
		nvme_rdma_copy_addr(__entry->local, &cm_id->route.addr.src_addr);
		nvme_rdma_copy_addr(__entry->peer, &cm_id->route.addr.dst_addr);
		__entry->nvme_reject = status;
	),

	TP_printk("nvme_reject=%s local=%pISpc peer=%pISpc",
		  nvme_rdma_show_reject(__entry->nvme_reject), __entry->local,
		  __entry->peer)
);

/* The queue pair for a request to connect exists, with these sizes. */
TRACE_EVENT(nvmet_rdma_queue_create,
	TP_PROTO(struct nvmet_rdma_queue *queue, const struct ib_qp_cap *cap),

	TP_ARGS(queue, cap),

	TP_STRUCT__entry(
		NVME_RDMA_ID_FIELDS
		nvme_rdma_addr(peer)
		__field(u32, qp_num)
		__field(u32, max_cqe)
		__field(u32, max_send_sge)
		__field(u32, max_send_wr)
		__field(u32, max_recv_wr)
		nvme_rdma_name(device, queue->dev->device->name, IB_DEVICE_NAME_MAX - 1)
	),

	TP_fast_assign(
		NVME_RDMA_ID_ASSIGN(queue);
		nvme_rdma_copy_addr(__entry->peer, &queue->cm_id->route.addr.dst_addr);
		__entry->qp_num = queue->qp->qp_num;
		__entry->max_cqe = queue->cq->cqe;
		__entry->max_send_sge = cap->max_send_sge;
		__entry->max_send_wr = cap->max_send_wr;
		__entry->max_recv_wr = cap->max_recv_wr;
		nvme_rdma_assign_name(device, queue->dev->device->name);
	),

	TP_printk(NVME_RDMA_ID_FORMAT
		  " peer=%pISpc qp_num=%u max_cqe=%u max_send_sge=%u max_send_wr=%u max_recv_wr=%u device=%s",
		  NVME_RDMA_ID_VALUES, __entry->peer, __entry->qp_num,
		  __entry->max_cqe, __entry->max_send_sge, __entry->max_send_wr,
		  __entry->max_recv_wr, __get_str(device))
);

/* That queue could not be accepted, and is freed with no close. */
DEFINE_NVME_RDMA_FAILED_EVENT(nvmet_rdma_accept_failed);

/* It was accepted, but the host then rejected the connection. */
DEFINE_NVME_RDMA_REJECTED_EVENT(nvmet_rdma_rejected);

/* The Connect command gave the queue its controller. */
DEFINE_NVME_RDMA_OPEN_EVENT(nvmet_rdma_queue_open);

/* An accepted queue is about to be disconnected, whether or not it opened. */
TRACE_EVENT(nvmet_rdma_queue_close,
	TP_PROTO(struct nvmet_rdma_queue *queue, enum nvme_rdma_reason reason),

	TP_ARGS(queue, reason),

	TP_STRUCT__entry(
		NVME_RDMA_ID_FIELDS
		__field(u8, state)
		__field(u8, reason)
	),

	TP_fast_assign(
		NVME_RDMA_ID_ASSIGN(queue);
		__entry->state = READ_ONCE(queue->state);
		__entry->reason = reason;
	),

	TP_printk(NVME_RDMA_ID_FORMAT " state=%s reason=%s",
		  NVME_RDMA_ID_VALUES, nvmet_rdma_show_state(__entry->state),
		  nvme_rdma_show_reason(__entry->reason))
);

DECLARE_EVENT_CLASS(nvmet_rdma_queue_class,
	TP_PROTO(struct nvmet_rdma_queue *queue),

	TP_ARGS(queue),

	TP_STRUCT__entry(
		NVME_RDMA_ID_FIELDS
		__field(u8, state)
	),

	TP_fast_assign(
		NVME_RDMA_ID_ASSIGN(queue);
		__entry->state = READ_ONCE(queue->state);
	),

	TP_printk(NVME_RDMA_ID_FORMAT " state=%s",
		  NVME_RDMA_ID_VALUES, nvmet_rdma_show_state(__entry->state))
);

#define DEFINE_NVMET_RDMA_QUEUE_EVENT(name)				\
	DEFINE_EVENT(nvmet_rdma_queue_class, name,			\
		TP_PROTO(struct nvmet_rdma_queue *queue),		\
		TP_ARGS(queue))

/* Its commands have ended, which a hung disk delays, and it has been drained. */
DEFINE_NVMET_RDMA_QUEUE_EVENT(nvmet_rdma_queue_free);

/* The device reports on a queue pair. */
DEFINE_NVME_RDMA_QP_EVENT(nvmet_rdma_qp_event);

/* A work request failed, which is fatal to the queue's controller. */
DEFINE_NVME_RDMA_WC_EVENT(nvmet_rdma_wc_error,
			  wc->status && wc->status != IB_WC_WR_FLUSH_ERR);

/* A work request was flushed. The driver takes no action on that. */
DEFINE_NVME_RDMA_WC_EVENT(nvmet_rdma_wc_flush, wc->status == IB_WC_WR_FLUSH_ERR);

/* The device refused a work request. */
DEFINE_NVME_RDMA_POST_FAILED_EVENT(nvmet_rdma_post_failed);

/*
 * Commands
 */

TRACE_DEFINE_ENUM(NVMET_RDMA_DROP_SHORT);
TRACE_DEFINE_ENUM(NVMET_RDMA_DROP_NO_MEMORY);

/* A capsule gets no response. A short one is fatal to the queue's controller. */
TRACE_EVENT(nvmet_rdma_recv_drop,
	TP_PROTO(struct nvmet_rdma_queue *queue, const struct ib_wc *wc,
		 enum nvmet_rdma_drop reason),

	TP_ARGS(queue, wc, reason),

	TP_STRUCT__entry(
		NVME_RDMA_ID_FIELDS
		__field(u32, length)
		__field(u8, reason)
	),

	TP_fast_assign(
		NVME_RDMA_ID_ASSIGN(queue);
		__entry->length = wc->byte_len;
		__entry->reason = reason;
	),

	TP_printk(NVME_RDMA_ID_FORMAT " reason=%s length=%u",
		  NVME_RDMA_ID_VALUES,
		  __print_symbolic(__entry->reason,
				   { NVMET_RDMA_DROP_SHORT, "SHORT" },
				   { NVMET_RDMA_DROP_NO_MEMORY, "NO_MEMORY" }),
		  __entry->length)
);

/*
 * A capsule came for a queue that was not LIVE. It is held if the state is
 * CONNECTING, and dropped if that is DISCONNECTING.
 */
DEFINE_NVMET_RDMA_QUEUE_EVENT(nvmet_rdma_recv_not_live);

/* A command is about to be parsed. */
DEFINE_NVME_RDMA_CMD_EVENT(nvmet_rdma_recv);

/* Its data has buffers. One without data has no such event. */
DEFINE_NVME_RDMA_MAP_EVENT(nvmet_rdma_map);

/* It waits for room on the send queue. Each further try that fails is traced. */
TRACE_EVENT(nvmet_rdma_sq_wait,
	TP_PROTO(struct nvmet_rdma_queue *queue, const struct nvmet_rdma_rsp *rsp),

	TP_ARGS(queue, rsp),

	TP_STRUCT__entry(
		NVME_RDMA_ID_FIELDS
		__field(int, needed)
		__field(int, available)
		__field(u16, cid)
	),

	TP_fast_assign(
		NVME_RDMA_ID_ASSIGN(queue);
		__entry->needed = 1 + rsp->n_rdma;
		__entry->available = atomic_read(&queue->sq_wr_avail);
		__entry->cid = rsp->req.cmd->common.command_id;
	),

	TP_printk(NVME_RDMA_ID_FORMAT " cid=%u needed=%d available=%d",
		  NVME_RDMA_ID_VALUES, __entry->cid, __entry->needed,
		  __entry->available)
);

/* wrs counts the work requests of the transfer. */
DECLARE_EVENT_CLASS(nvmet_rdma_rw_class,
	TP_PROTO(struct nvmet_rdma_queue *queue, const struct nvmet_rdma_rsp *rsp),

	TP_ARGS(queue, rsp),

	TP_STRUCT__entry(
		NVME_RDMA_ID_FIELDS
		__field(u32, length)
		__field(u32, rkey)
		__field(u16, cid)
		__field(u16, wrs)
	),

	TP_fast_assign(
		NVME_RDMA_ID_ASSIGN(queue);
		__entry->length = rsp->req.transfer_len;
		__entry->rkey = get_unaligned_le32(rsp->req.cmd->common.dptr.ksgl.key);
		__entry->cid = rsp->req.cmd->common.command_id;
		__entry->wrs = rsp->n_rdma;
	),

	TP_printk(NVME_RDMA_ID_FORMAT " cid=%u length=%u rkey=0x%08x wrs=%u",
		  NVME_RDMA_ID_VALUES, __entry->cid, __entry->length,
		  __entry->rkey, __entry->wrs)
);

#define DEFINE_NVMET_RDMA_RW_EVENT(name)				\
	DEFINE_EVENT(nvmet_rdma_rw_class, name,				\
		TP_PROTO(struct nvmet_rdma_queue *queue,		\
			 const struct nvmet_rdma_rsp *rsp),		\
		TP_ARGS(queue, rsp))

/* The RDMA Read that fetches the host's data is about to be posted. */
DEFINE_NVMET_RDMA_RW_EVENT(nvmet_rdma_read);

/* It completed, well or not. */
DEFINE_NVME_RDMA_DONE_EVENT(nvmet_rdma_read_done);

/* The command has its data, and goes to the namespace or to the core. */
DEFINE_NVME_RDMA_CMD_EVENT(nvmet_rdma_execute);

/* The RDMA Write of the result's data is about to be posted. */
DEFINE_NVMET_RDMA_RW_EVENT(nvmet_rdma_write);

/* It completed. It is signaled only if it has protection information. */
DEFINE_NVME_RDMA_DONE_EVENT(nvmet_rdma_write_done);

/* The response is about to be posted, behind the RDMA Write if there is one. */
DEFINE_NVME_RDMA_RESPONSE_EVENT(nvmet_rdma_response);

/* Its Send completed, well or not. That also bounds the RDMA Write. */
DEFINE_NVME_RDMA_DONE_EVENT(nvmet_rdma_send_done);

#endif /* _TRACE_EVENTS_NVMET_RDMA_H */

#include <trace/define_trace.h>
