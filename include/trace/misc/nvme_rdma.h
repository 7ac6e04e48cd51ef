/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Event classes that the NVMe over RDMA host and target share.
 *
 * Include this inside the multi-read section of an event header, after defining
 * that side's queue: its tag NVME_RDMA_QUEUE, and the fields that name it in
 * NVME_RDMA_ID_FIELDS, NVME_RDMA_ID_ASSIGN, NVME_RDMA_ID_FORMAT and
 * NVME_RDMA_ID_VALUES.
 *
 * Fields with one meaning everywhere:
 *   ctrl_id, qid, cid  as in the nvme and nvmet events of the same host
 *   status             of a work completion
 *   nvme_status        of an NVMe completion, without the phase bit
 *   error              0 or a negative errno
 */

#include <trace/misc/rdma.h>

#define NVME_RDMA_REASONS(each, last)					\
	each(UNKNOWN)							\
	each(PEER_CLOSED)						\
	each(ADDRESS_CHANGED)						\
	each(CM_EVENT)							\
	each(DEVICE_REMOVED)						\
	each(CONNECT_FAILED)						\
	each(DELETED)							\
	each(COMPLETION)						\
	each(TIMEOUT)							\
	each(KEEP_ALIVE)						\
	each(BAD_CID)							\
	each(BAD_RKEY)							\
	each(SHORT_RESPONSE)						\
	each(POST_FAILED)						\
	each(RESET)							\
	each(GAVE_UP)							\
	each(UNLOAD)							\
	each(QUEUE_ERROR)						\
	each(CTRL_FATAL)						\
	last(PORT_DISABLED)

#define nvme_rdma_why_define(x)	TRACE_DEFINE_ENUM(NVME_RDMA_WHY_##x);
#define nvme_rdma_why_last(x)	{ NVME_RDMA_WHY_##x, #x }
#define nvme_rdma_why_each(x)	nvme_rdma_why_last(x),

NVME_RDMA_REASONS(nvme_rdma_why_define, nvme_rdma_why_define)

#define nvme_rdma_show_reason(x)					\
	__print_symbolic(x, NVME_RDMA_REASONS(nvme_rdma_why_each,	\
					      nvme_rdma_why_last))

TRACE_DEFINE_ENUM(NVME_RDMA_MAP_INLINE);
TRACE_DEFINE_ENUM(NVME_RDMA_MAP_SINGLE);
TRACE_DEFINE_ENUM(NVME_RDMA_MAP_FRWR);
TRACE_DEFINE_ENUM(NVME_RDMA_MAP_PI);
TRACE_DEFINE_ENUM(NVME_RDMA_MAP_KEYED);

#define nvme_rdma_show_mapping(x)					\
	__print_symbolic(x,						\
		{ NVME_RDMA_MAP_INLINE, "INLINE" },			\
		{ NVME_RDMA_MAP_SINGLE, "SINGLE" },			\
		{ NVME_RDMA_MAP_FRWR, "FRWR" },				\
		{ NVME_RDMA_MAP_PI, "PI" },				\
		{ NVME_RDMA_MAP_KEYED, "KEYED" })

/* The transport specification's numbers: a peer may know more than this kernel. */
#define nvme_rdma_show_reject(x)					\
	__print_symbolic(x,						\
		{ 0, "NONE" },						\
		{ 1, "INVALID_LEN" },					\
		{ 2, "INVALID_RECFMT" },				\
		{ 3, "INVALID_QID" },					\
		{ 4, "INVALID_HSQSIZE" },				\
		{ 5, "INVALID_HRQSIZE" },				\
		{ 6, "NO_RSC" },					\
		{ 7, "INVALID_IRD" },					\
		{ 8, "INVALID_ORD" },					\
		{ 9, "INVALID_CNTLID" })

/* __string() for a name that may be unterminated, or have blanks in it. */
#define nvme_rdma_name(field, src, max)					\
	__dynamic_array(char, field, strnlen(src, max) + 1)
#define nvme_rdma_assign_name(field, src)				\
	nvme_rdma_copy_name(__get_str(field),				\
			    __get_dynamic_array_len(field), src)

#define nvme_rdma_addr(field)						\
	__array(u8, field, sizeof(struct sockaddr_in6))

/*
 * Queues
 */

/*
 * cq_id is the cq.id of the rdma_core events; queues share CQs. replay is set
 * when the event was asked for, and tells of a queue that opened earlier.
 */
DECLARE_EVENT_CLASS(nvme_rdma_open_class,
	TP_PROTO(struct NVME_RDMA_QUEUE *queue, const struct nvme_rdma_endpoint *ep,
		 bool replay),

	TP_ARGS(queue, ep, replay),

	TP_STRUCT__entry(
		NVME_RDMA_ID_FIELDS
		nvme_rdma_addr(local)
		nvme_rdma_addr(peer)
		__field(u32, port)
		__field(u32, qp_num)
		__field(u32, cq_id)
		__field(u32, queue_size)
		__field(u32, inline_size)
		__field(u8, replay)
		nvme_rdma_name(device, ep->device, IB_DEVICE_NAME_MAX - 1)
	),

	TP_fast_assign(
		NVME_RDMA_ID_ASSIGN(queue);
		memcpy(__entry->local, &ep->local, sizeof(ep->local));
		memcpy(__entry->peer, &ep->peer, sizeof(ep->peer));
		__entry->port = ep->port;
		__entry->qp_num = ep->qp_num;
		__entry->cq_id = ep->cq_id;
		__entry->queue_size = ep->queue_size;
		__entry->inline_size = ep->inline_size;
		__entry->replay = replay;
		nvme_rdma_assign_name(device, ep->device);
	),

	TP_printk(NVME_RDMA_ID_FORMAT
		  " local=%pISpc peer=%pISpc port=%u qp_num=%u cq_id=%u queue_size=%u inline_size=%u replay=%u device=%s",
		  NVME_RDMA_ID_VALUES, __entry->local, __entry->peer,
		  __entry->port, __entry->qp_num, __entry->cq_id,
		  __entry->queue_size, __entry->inline_size, __entry->replay,
		  __get_str(device))
);

#define DEFINE_NVME_RDMA_OPEN_EVENT(name)				\
	DEFINE_EVENT(nvme_rdma_open_class, name,			\
		TP_PROTO(struct NVME_RDMA_QUEUE *queue,			\
			 const struct nvme_rdma_endpoint *ep, bool replay), \
		TP_ARGS(queue, ep, replay))

/* The drivers return an errno and an NVMe status in one int. */
DECLARE_EVENT_CLASS(nvme_rdma_failed_class,
	TP_PROTO(struct NVME_RDMA_QUEUE *queue, int ret),

	TP_ARGS(queue, ret),

	TP_STRUCT__entry(
		NVME_RDMA_ID_FIELDS
		__field(int, error)
		__field(u16, nvme_status)
	),

	TP_fast_assign(
		NVME_RDMA_ID_ASSIGN(queue);
		__entry->error = min(ret, 0);
		__entry->nvme_status = max(ret, 0);
	),

	TP_printk(NVME_RDMA_ID_FORMAT " error=%d nvme_status=0x%x",
		  NVME_RDMA_ID_VALUES, __entry->error, __entry->nvme_status)
);

#define DEFINE_NVME_RDMA_FAILED_EVENT(name)				\
	DEFINE_EVENT(nvme_rdma_failed_class, name,			\
		TP_PROTO(struct NVME_RDMA_QUEUE *queue, int ret),	\
		TP_ARGS(queue, ret))

/* An address that is not known yet is 0.0.0.0:0. */
DECLARE_EVENT_CLASS(nvme_rdma_cm_class,
	TP_PROTO(struct NVME_RDMA_QUEUE *queue, struct rdma_cm_id *cm_id,
		 struct rdma_cm_event *ev),

	TP_ARGS(queue, cm_id, ev),

	TP_STRUCT__entry(
		NVME_RDMA_ID_FIELDS
		nvme_rdma_addr(local)
		nvme_rdma_addr(peer)
		__field(int, cm_status)
		__field(u8, cm_event)
	),

	TP_fast_assign(
		NVME_RDMA_ID_ASSIGN(queue);
		nvme_rdma_copy_addr(__entry->local, &cm_id->route.addr.src_addr);
		nvme_rdma_copy_addr(__entry->peer, &cm_id->route.addr.dst_addr);
		__entry->cm_status = ev->status;
		__entry->cm_event = ev->event;
	),

	TP_printk(NVME_RDMA_ID_FORMAT
		  " cm_event=%s cm_status=%d local=%pISpc peer=%pISpc",
		  NVME_RDMA_ID_VALUES, rdma_show_cm_event(__entry->cm_event),
		  __entry->cm_status, __entry->local, __entry->peer)
);

#define DEFINE_NVME_RDMA_CM_EVENT(name)					\
	DEFINE_EVENT(nvme_rdma_cm_class, name,				\
		TP_PROTO(struct NVME_RDMA_QUEUE *queue,			\
			 struct rdma_cm_id *cm_id,			\
			 struct rdma_cm_event *ev),			\
		TP_ARGS(queue, cm_id, ev))

/* reject is cm_status in the CM's words, which differ between IB and iWARP. */
DECLARE_EVENT_CLASS(nvme_rdma_rejected_class,
	TP_PROTO(struct NVME_RDMA_QUEUE *queue, struct rdma_cm_id *cm_id,
		 struct rdma_cm_event *ev),

	TP_ARGS(queue, cm_id, ev),

	TP_STRUCT__entry(
		NVME_RDMA_ID_FIELDS
		__field(int, cm_status)
		__field(u16, nvme_reject)
		nvme_rdma_name(reject, rdma_reject_msg(cm_id, ev->status), NAME_MAX)
	),

	TP_fast_assign(
		NVME_RDMA_ID_ASSIGN(queue);
		__entry->cm_status = ev->status;
		__entry->nvme_reject = nvme_rdma_reject_status(cm_id, ev);
		nvme_rdma_assign_name(reject, rdma_reject_msg(cm_id, ev->status));
	),

	TP_printk(NVME_RDMA_ID_FORMAT " cm_status=%d nvme_reject=%s reject=%s",
		  NVME_RDMA_ID_VALUES, __entry->cm_status,
		  nvme_rdma_show_reject(__entry->nvme_reject), __get_str(reject))
);

#define DEFINE_NVME_RDMA_REJECTED_EVENT(name)				\
	DEFINE_EVENT(nvme_rdma_rejected_class, name,			\
		TP_PROTO(struct NVME_RDMA_QUEUE *queue,			\
			 struct rdma_cm_id *cm_id,			\
			 struct rdma_cm_event *ev),			\
		TP_ARGS(queue, cm_id, ev))

DECLARE_EVENT_CLASS(nvme_rdma_qp_class,
	TP_PROTO(struct NVME_RDMA_QUEUE *queue, const struct ib_event *ev),

	TP_ARGS(queue, ev),

	TP_STRUCT__entry(
		NVME_RDMA_ID_FIELDS
		__field(u8, event)
	),

	TP_fast_assign(
		NVME_RDMA_ID_ASSIGN(queue);
		__entry->event = ev->event;
	),

	TP_printk(NVME_RDMA_ID_FORMAT " event=%s",
		  NVME_RDMA_ID_VALUES, rdma_show_ib_event(__entry->event))
);

#define DEFINE_NVME_RDMA_QP_EVENT(name)					\
	DEFINE_EVENT(nvme_rdma_qp_class, name,				\
		TP_PROTO(struct NVME_RDMA_QUEUE *queue,			\
			 const struct ib_event *ev),			\
		TP_ARGS(queue, ev))

/* A failed completion has no valid opcode, so its handler names the operation. */
DECLARE_EVENT_CLASS(nvme_rdma_wc_class,
	TP_PROTO(struct NVME_RDMA_QUEUE *queue,
		 const struct ib_wc *wc, const char *op),

	TP_ARGS(queue, wc, op),

	TP_STRUCT__entry(
		NVME_RDMA_ID_FIELDS
		__field(u32, vendor_err)
		__field(u8, status)
		__string(op, op)
	),

	TP_fast_assign(
		NVME_RDMA_ID_ASSIGN(queue);
		__entry->vendor_err = wc->vendor_err;
		__entry->status = wc->status;
		__assign_str(op);
	),

	TP_printk(NVME_RDMA_ID_FORMAT " op=%s status=%s vendor_err=0x%x",
		  NVME_RDMA_ID_VALUES, __get_str(op),
		  rdma_show_wc_status(__entry->status), __entry->vendor_err)
);

#define DEFINE_NVME_RDMA_WC_EVENT(name, condition)			\
	DEFINE_EVENT_CONDITION(nvme_rdma_wc_class, name,		\
		TP_PROTO(struct NVME_RDMA_QUEUE *queue,			\
			 const struct ib_wc *wc,			\
			 const char *op),				\
		TP_ARGS(queue, wc, op),					\
		TP_CONDITION(condition))

/* cid is -1 for a Receive, which belongs to no command. */
DECLARE_EVENT_CLASS(nvme_rdma_post_failed_class,
	TP_PROTO(struct NVME_RDMA_QUEUE *queue, int cid, const char *op, int error),

	TP_ARGS(queue, cid, op, error),

	TP_STRUCT__entry(
		NVME_RDMA_ID_FIELDS
		__field(int, cid)
		__field(int, error)
		__string(op, op)
	),

	TP_fast_assign(
		NVME_RDMA_ID_ASSIGN(queue);
		__entry->cid = cid;
		__entry->error = error;
		__assign_str(op);
	),

	TP_printk(NVME_RDMA_ID_FORMAT " cid=%d op=%s error=%d",
		  NVME_RDMA_ID_VALUES, __entry->cid, __get_str(op),
		  __entry->error)
);

#define DEFINE_NVME_RDMA_POST_FAILED_EVENT(name)			\
	DEFINE_EVENT(nvme_rdma_post_failed_class, name,			\
		TP_PROTO(struct NVME_RDMA_QUEUE *queue,			\
			 int cid, const char *op,			\
			 int error),					\
		TP_ARGS(queue, cid, op, error))

/*
 * Commands
 */

DECLARE_EVENT_CLASS(nvme_rdma_cmd_class,
	TP_PROTO(struct NVME_RDMA_QUEUE *queue, const struct nvme_command *cmd),

	TP_ARGS(queue, cmd),

	TP_STRUCT__entry(
		NVME_RDMA_ID_FIELDS
		__field(u16, cid)
		__field(u8, opcode)
	),

	TP_fast_assign(
		NVME_RDMA_ID_ASSIGN(queue);
		__entry->cid = cmd->common.command_id;
		__entry->opcode = cmd->common.opcode;
	),

	TP_printk(NVME_RDMA_ID_FORMAT " cid=%u opcode=0x%02x",
		  NVME_RDMA_ID_VALUES, __entry->cid, __entry->opcode)
);

#define DEFINE_NVME_RDMA_CMD_EVENT(name)				\
	DEFINE_EVENT(nvme_rdma_cmd_class, name,				\
		TP_PROTO(struct NVME_RDMA_QUEUE *queue,			\
			 const struct nvme_command *cmd),		\
		TP_ARGS(queue, cmd))

/* length and rkey are those of the command's SGL. Inline data has no key. */
DECLARE_EVENT_CLASS(nvme_rdma_map_class,
	TP_PROTO(struct NVME_RDMA_QUEUE *queue, const struct nvme_command *cmd,
		 enum nvme_rdma_mapping mapping, u32 segments),

	TP_ARGS(queue, cmd, mapping, segments),

	TP_STRUCT__entry(
		NVME_RDMA_ID_FIELDS
		__field(u32, segments)
		__field(u32, length)
		__field(u32, rkey)
		__field(u16, cid)
		__field(u8, mapping)
	),

	TP_fast_assign(
		const union nvme_data_ptr *dptr = &cmd->common.dptr;

		NVME_RDMA_ID_ASSIGN(queue);
		__entry->segments = segments;
		if (mapping == NVME_RDMA_MAP_INLINE) {
			__entry->length = le32_to_cpu(dptr->sgl.length);
			__entry->rkey = 0;
		} else {
			__entry->length = get_unaligned_le24(dptr->ksgl.length);
			__entry->rkey = get_unaligned_le32(dptr->ksgl.key);
		}
		__entry->cid = cmd->common.command_id;
		__entry->mapping = mapping;
	),

	TP_printk(NVME_RDMA_ID_FORMAT
		  " cid=%u mapping=%s segments=%u length=%u rkey=0x%08x",
		  NVME_RDMA_ID_VALUES, __entry->cid,
		  nvme_rdma_show_mapping(__entry->mapping), __entry->segments,
		  __entry->length, __entry->rkey)
);

#define DEFINE_NVME_RDMA_MAP_EVENT(name)				\
	DEFINE_EVENT(nvme_rdma_map_class, name,				\
		TP_PROTO(struct NVME_RDMA_QUEUE *queue,			\
			 const struct nvme_command *cmd,		\
			 enum nvme_rdma_mapping mapping, u32 segments),	\
		TP_ARGS(queue, cmd, mapping, segments))

/* inv_rkey is the key that the response's Send invalidates, or 0. */
DECLARE_EVENT_CLASS(nvme_rdma_response_class,
	TP_PROTO(struct NVME_RDMA_QUEUE *queue, const struct nvme_completion *cqe,
		 u32 inv_rkey),

	TP_ARGS(queue, cqe, inv_rkey),

	TP_STRUCT__entry(
		NVME_RDMA_ID_FIELDS
		__field(u32, inv_rkey)
		__field(u16, cid)
		__field(u16, nvme_status)
		__field(u16, sq_head)
	),

	TP_fast_assign(
		NVME_RDMA_ID_ASSIGN(queue);
		__entry->inv_rkey = inv_rkey;
		__entry->cid = cqe->command_id;
		__entry->nvme_status = le16_to_cpu(cqe->status) >> 1;
		__entry->sq_head = le16_to_cpu(cqe->sq_head);
	),

	TP_printk(NVME_RDMA_ID_FORMAT
		  " cid=%u nvme_status=0x%x sq_head=%u inv_rkey=0x%08x",
		  NVME_RDMA_ID_VALUES, __entry->cid, __entry->nvme_status,
		  __entry->sq_head, __entry->inv_rkey)
);

#define DEFINE_NVME_RDMA_RESPONSE_EVENT(name)				\
	DEFINE_EVENT(nvme_rdma_response_class, name,			\
		TP_PROTO(struct NVME_RDMA_QUEUE *queue,			\
			 const struct nvme_completion *cqe, u32 inv_rkey), \
		TP_ARGS(queue, cqe, inv_rkey))

DECLARE_EVENT_CLASS(nvme_rdma_done_class,
	TP_PROTO(struct NVME_RDMA_QUEUE *queue, u16 cid, const struct ib_wc *wc),

	TP_ARGS(queue, cid, wc),

	TP_STRUCT__entry(
		NVME_RDMA_ID_FIELDS
		__field(u16, cid)
		__field(u8, status)
	),

	TP_fast_assign(
		NVME_RDMA_ID_ASSIGN(queue);
		__entry->cid = cid;
		__entry->status = wc->status;
	),

	TP_printk(NVME_RDMA_ID_FORMAT " cid=%u status=%s",
		  NVME_RDMA_ID_VALUES, __entry->cid,
		  rdma_show_wc_status(__entry->status))
);

#define DEFINE_NVME_RDMA_DONE_EVENT(name)				\
	DEFINE_EVENT(nvme_rdma_done_class, name,			\
		TP_PROTO(struct NVME_RDMA_QUEUE *queue, u16 cid,	\
			 const struct ib_wc *wc),			\
		TP_ARGS(queue, cid, wc))
