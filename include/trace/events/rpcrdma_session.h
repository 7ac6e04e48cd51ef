/* SPDX-License-Identifier: GPL-2.0 */
/*
 * RPC-over-RDMA events for the life of a connection, on client and server.
 * The enums are in linux/sunrpc/rdma_session.h.
 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM rpcrdma

#if !defined(_TRACE_RPCRDMA_SESSION_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TRACE_RPCRDMA_SESSION_H

#include <linux/tracepoint.h>
#include <rdma/ib_cm.h>
#include <trace/misc/rdma.h>

struct rpcrdma_connect_private;
struct rpcrdma_session;

#define RPCRDMA_CLOSE_REASONS						\
	rpcrdma_enum(RPCRDMA_CLOSE, UNKNOWN)				\
	rpcrdma_enum(RPCRDMA_CLOSE, SHUTDOWN)				\
	rpcrdma_enum(RPCRDMA_CLOSE, IDLE)				\
	rpcrdma_enum(RPCRDMA_CLOSE, REQUESTED)				\
	rpcrdma_enum(RPCRDMA_CLOSE, RPC_TIMEOUT)			\
	rpcrdma_enum(RPCRDMA_CLOSE, PEER_CLOSED)			\
	rpcrdma_enum(RPCRDMA_CLOSE, COMPLETION_ERROR)			\
	rpcrdma_enum(RPCRDMA_CLOSE, FLUSHED)				\
	rpcrdma_enum(RPCRDMA_CLOSE, QP_ERROR)				\
	rpcrdma_enum(RPCRDMA_CLOSE, DEVICE_REMOVED)			\
	rpcrdma_enum(RPCRDMA_CLOSE, ADDRESS_CHANGED)			\
	rpcrdma_enum(RPCRDMA_CLOSE, POST_FAILED)			\
	rpcrdma_enum(RPCRDMA_CLOSE, RETRANSMIT)				\
	rpcrdma_enum(RPCRDMA_CLOSE, REQUEST_FAILED)			\
	rpcrdma_enum(RPCRDMA_CLOSE, BACKCHANNEL_OVERFLOW)		\
	rpcrdma_enum_end(RPCRDMA_CLOSE, INJECTED)

#define RPCRDMA_CLOSERS							\
	rpcrdma_enum(RPCRDMA_BY, UNKNOWN)				\
	rpcrdma_enum(RPCRDMA_BY, USER)					\
	rpcrdma_enum(RPCRDMA_BY, RPC)					\
	rpcrdma_enum(RPCRDMA_BY, TRANSPORT)				\
	rpcrdma_enum(RPCRDMA_BY, PEER)					\
	rpcrdma_enum_end(RPCRDMA_BY, DEVICE)

#define RPCRDMA_STEPS							\
	rpcrdma_enum(RPCRDMA_STEP, RESOLVE_ADDRESS)			\
	rpcrdma_enum(RPCRDMA_STEP, RESOLVE_ROUTE)			\
	rpcrdma_enum(RPCRDMA_STEP, CHECK_DEVICE)			\
	rpcrdma_enum(RPCRDMA_STEP, ALLOC_PD)				\
	rpcrdma_enum(RPCRDMA_STEP, ALLOC_CQ)				\
	rpcrdma_enum(RPCRDMA_STEP, CREATE_QP)				\
	rpcrdma_enum(RPCRDMA_STEP, POST_RECEIVES)			\
	rpcrdma_enum(RPCRDMA_STEP, NEGOTIATE)				\
	rpcrdma_enum(RPCRDMA_STEP, CONNECT)				\
	rpcrdma_enum(RPCRDMA_STEP, ACCEPT)				\
	rpcrdma_enum_end(RPCRDMA_STEP, ALLOC_BUFFERS)

#define RPCRDMA_REJECT_REASONS						\
	rpcrdma_enum(IB_CM_REJ, NO_QP)					\
	rpcrdma_enum(IB_CM_REJ, NO_EEC)					\
	rpcrdma_enum(IB_CM_REJ, NO_RESOURCES)				\
	rpcrdma_enum(IB_CM_REJ, TIMEOUT)				\
	rpcrdma_enum(IB_CM_REJ, UNSUPPORTED)				\
	rpcrdma_enum(IB_CM_REJ, INVALID_COMM_ID)			\
	rpcrdma_enum(IB_CM_REJ, INVALID_COMM_INSTANCE)			\
	rpcrdma_enum(IB_CM_REJ, INVALID_SERVICE_ID)			\
	rpcrdma_enum(IB_CM_REJ, INVALID_TRANSPORT_TYPE)			\
	rpcrdma_enum(IB_CM_REJ, STALE_CONN)				\
	rpcrdma_enum(IB_CM_REJ, RDC_NOT_EXIST)				\
	rpcrdma_enum(IB_CM_REJ, INVALID_GID)				\
	rpcrdma_enum(IB_CM_REJ, INVALID_LID)				\
	rpcrdma_enum(IB_CM_REJ, INVALID_SL)				\
	rpcrdma_enum(IB_CM_REJ, INVALID_TRAFFIC_CLASS)			\
	rpcrdma_enum(IB_CM_REJ, INVALID_HOP_LIMIT)			\
	rpcrdma_enum(IB_CM_REJ, INVALID_PACKET_RATE)			\
	rpcrdma_enum(IB_CM_REJ, INVALID_ALT_GID)			\
	rpcrdma_enum(IB_CM_REJ, INVALID_ALT_LID)			\
	rpcrdma_enum(IB_CM_REJ, INVALID_ALT_SL)				\
	rpcrdma_enum(IB_CM_REJ, INVALID_ALT_TRAFFIC_CLASS)		\
	rpcrdma_enum(IB_CM_REJ, INVALID_ALT_HOP_LIMIT)			\
	rpcrdma_enum(IB_CM_REJ, INVALID_ALT_PACKET_RATE)		\
	rpcrdma_enum(IB_CM_REJ, PORT_CM_REDIRECT)			\
	rpcrdma_enum(IB_CM_REJ, PORT_REDIRECT)				\
	rpcrdma_enum(IB_CM_REJ, INVALID_MTU)				\
	rpcrdma_enum(IB_CM_REJ, INSUFFICIENT_RESP_RESOURCES)		\
	rpcrdma_enum(IB_CM_REJ, CONSUMER_DEFINED)			\
	rpcrdma_enum(IB_CM_REJ, INVALID_RNR_RETRY)			\
	rpcrdma_enum(IB_CM_REJ, DUPLICATE_LOCAL_COMM_ID)		\
	rpcrdma_enum(IB_CM_REJ, INVALID_CLASS_VERSION)			\
	rpcrdma_enum(IB_CM_REJ, INVALID_FLOW_LABEL)			\
	rpcrdma_enum(IB_CM_REJ, INVALID_ALT_FLOW_LABEL)			\
	rpcrdma_enum_end(IB_CM_REJ, VENDOR_OPTION_NOT_SUPPORTED)

#undef rpcrdma_enum
#undef rpcrdma_enum_end
#define rpcrdma_enum(prefix, x)		TRACE_DEFINE_ENUM(prefix##_##x);
#define rpcrdma_enum_end(prefix, x)	TRACE_DEFINE_ENUM(prefix##_##x);

RPCRDMA_CLOSE_REASONS
RPCRDMA_CLOSERS
RPCRDMA_STEPS
RPCRDMA_REJECT_REASONS

#undef rpcrdma_enum
#undef rpcrdma_enum_end
#define rpcrdma_enum(prefix, x)		{ prefix##_##x, #x },
#define rpcrdma_enum_end(prefix, x)	{ prefix##_##x, #x }

/* What names a connection. Each event below starts with these fields. */
#define RPCRDMA_SESSION_FIELDS						\
	__field(u32, conn)						\
	__field(s32, xprt_id)						\
	__array(u8, local, RPCRDMA_SESSION_ADDR_SIZE)			\
	__array(u8, peer, RPCRDMA_SESSION_ADDR_SIZE)			\
	__array(char, device, IB_DEVICE_NAME_MAX)			\
	__field(u32, port_num)						\
	__field(u32, qp_num)						\
	__field(s32, send_cq_id)					\
	__field(s32, recv_cq_id)

#define RPCRDMA_SESSION_ASSIGN()						\
	do {									\
		__entry->conn = session->id;					\
		__entry->xprt_id = session->xprt_id;				\
		memcpy(__entry->local, &session->local, RPCRDMA_SESSION_ADDR_SIZE); \
		memcpy(__entry->peer, &session->peer, RPCRDMA_SESSION_ADDR_SIZE); \
		memcpy(__entry->device, session->device, IB_DEVICE_NAME_MAX);	\
		__entry->port_num = session->port_num;				\
		__entry->qp_num = session->qp_num;				\
		__entry->send_cq_id = session->send_cq_id;			\
		__entry->recv_cq_id = session->recv_cq_id;			\
	} while (0)

#define RPCRDMA_SESSION_FORMAT						\
	"conn=%u xprt_id=%d local=%pISpc peer=%pISpc device=%s port_num=%u qp_num=%u send_cq_id=%d recv_cq_id=%d"

#define RPCRDMA_SESSION_VALUES						\
	__entry->conn, __entry->xprt_id, __entry->local, __entry->peer,	\
	__entry->device, __entry->port_num, __entry->qp_num,		\
	__entry->send_cq_id, __entry->recv_cq_id

/*
 * "replay" is set if this repeats the event for a connection that is open.
 */
DECLARE_EVENT_CLASS(rpcrdma_session_open_class,
	TP_PROTO(const struct rpcrdma_session *session),

	TP_ARGS(session),

	TP_STRUCT__entry(
		RPCRDMA_SESSION_FIELDS
		__field(u32, inline_send)
		__field(u32, inline_recv)
		__field(u32, credits)
		__field(u32, sq_depth)
		__field(u32, rq_depth)
		__field(u32, max_send_sge)
		__field(u32, rw_ctxs)
		__field(u32, read_depth)
		__field(u8, remote_invalidate)
		__field(u8, replay)
		__field(u64, age_ns)
	),

	TP_fast_assign(
		RPCRDMA_SESSION_ASSIGN();
		__entry->inline_send = session->limits.inline_send;
		__entry->inline_recv = session->limits.inline_recv;
		__entry->credits = session->limits.credits;
		__entry->sq_depth = session->limits.sq_depth;
		__entry->rq_depth = session->limits.rq_depth;
		__entry->max_send_sge = session->limits.max_send_sge;
		__entry->rw_ctxs = session->limits.rw_ctxs;
		__entry->read_depth = session->limits.read_depth;
		__entry->remote_invalidate = session->limits.remote_invalidate;
		__entry->replay = session->is_open;
		__entry->age_ns = ktime_get_ns() - session->start_ns;
	),

	TP_printk(RPCRDMA_SESSION_FORMAT " inline_send=%u inline_recv=%u credits=%u sq_depth=%u rq_depth=%u max_send_sge=%u rw_ctxs=%u read_depth=%u remote_invalidate=%u replay=%u age_ns=%llu",
		  RPCRDMA_SESSION_VALUES, __entry->inline_send, __entry->inline_recv,
		  __entry->credits, __entry->sq_depth, __entry->rq_depth,
		  __entry->max_send_sge, __entry->rw_ctxs, __entry->read_depth,
		  __entry->remote_invalidate, __entry->replay, __entry->age_ns)
);

#define DEFINE_SESSION_EVENT(class, name)				\
DEFINE_EVENT(class, name,						\
	TP_PROTO(const struct rpcrdma_session *session),		\
	TP_ARGS(session))

/* The client's connection is established, and ready to carry RPCs. */
DEFINE_SESSION_EVENT(rpcrdma_session_open_class, xprtrdma_session_open);

/* The server has accepted a connection. The client has yet to confirm it. */
DEFINE_SESSION_EVENT(rpcrdma_session_open_class, svcrdma_session_open);

DECLARE_EVENT_CLASS(rpcrdma_session_close_class,
	TP_PROTO(const struct rpcrdma_session *session),

	TP_ARGS(session),

	TP_STRUCT__entry(
		RPCRDMA_SESSION_FIELDS
		__field(u32, reason)
		__field(u32, by)
		__field(u32, wc_status)
		__field(s32, error)
		__field(u64, age_ns)
	),

	TP_fast_assign(
		union rpcrdma_cause cause = { .word = READ_ONCE(session->cause.word) };

		RPCRDMA_SESSION_ASSIGN();
		__entry->reason = cause.reason;
		__entry->by = rpcrdma_closed_by(cause.reason);
		__entry->wc_status = cause.wc_status;
		__entry->error = cause.error;
		__entry->age_ns = ktime_get_ns() - session->start_ns;
	),

	TP_printk(RPCRDMA_SESSION_FORMAT " reason=%s by=%s wc_status=%s error=%d age_ns=%llu",
		  RPCRDMA_SESSION_VALUES,
		  __print_symbolic(__entry->reason, RPCRDMA_CLOSE_REASONS),
		  __print_symbolic(__entry->by, RPCRDMA_CLOSERS),
		  rdma_show_wc_status(__entry->wc_status), __entry->error, __entry->age_ns)
);

/*
 * A connection that had opened is about to be disconnected and drained. The
 * reason is the first one that this side saw.
 */
DEFINE_SESSION_EVENT(rpcrdma_session_close_class, xprtrdma_session_close);
DEFINE_SESSION_EVENT(rpcrdma_session_close_class, svcrdma_session_close);

DECLARE_EVENT_CLASS(rpcrdma_session_failed_class,
	TP_PROTO(const struct rpcrdma_session *session, int error),

	TP_ARGS(session, error),

	TP_STRUCT__entry(
		RPCRDMA_SESSION_FIELDS
		__field(u32, step)
		__field(s32, error)
		__field(u32, cm_event)
		__field(s32, cm_status)
		__field(u32, reject)
		__field(u64, age_ns)
	),

	TP_fast_assign(
		RPCRDMA_SESSION_ASSIGN();
		__entry->step = session->step;
		__entry->error = error;
		__entry->cm_event = session->cm_event;
		__entry->cm_status = session->cm_status;
		/* iWARP has no reject reasons, and gives a negative errno. */
		__entry->reject = session->cm_event == RDMA_CM_EVENT_REJECTED ?
				  max(session->cm_status, 0) : 0;
		__entry->age_ns = ktime_get_ns() - session->start_ns;
	),

	TP_printk(RPCRDMA_SESSION_FORMAT " step=%s error=%d cm_event=%s cm_status=%d reject=%s age_ns=%llu",
		  RPCRDMA_SESSION_VALUES,
		  __print_symbolic(__entry->step, RPCRDMA_STEPS), __entry->error,
		  __print_symbolic(__entry->cm_event, { RPCRDMA_NO_CM_EVENT, "NONE" },
				   RDMA_CM_EVENT_LIST),
		  __entry->cm_status,
		  __print_symbolic(__entry->reject, { 0, "NONE" }, RPCRDMA_REJECT_REASONS),
		  __entry->age_ns)
);

/* The client has given up one attempt to connect. No close follows. */
DEFINE_EVENT(rpcrdma_session_failed_class, xprtrdma_connect_failed,
	TP_PROTO(const struct rpcrdma_session *session, int error),
	TP_ARGS(session, error)
);

/* The server could not accept a connection. No close follows. */
DEFINE_EVENT(rpcrdma_session_failed_class, svcrdma_accept_failed,
	TP_PROTO(const struct rpcrdma_session *session, int error),
	TP_ARGS(session, error)
);

DECLARE_EVENT_CLASS(rpcrdma_qp_event_class,
	TP_PROTO(const struct rpcrdma_session *session, const struct ib_event *event),

	TP_ARGS(session, event),

	TP_STRUCT__entry(
		RPCRDMA_SESSION_FIELDS
		__field(u32, event)
	),

	TP_fast_assign(
		RPCRDMA_SESSION_ASSIGN();
		__entry->event = event->event;
	),

	TP_printk(RPCRDMA_SESSION_FORMAT " event=%s",
		  RPCRDMA_SESSION_VALUES, rdma_show_ib_event(__entry->event))
);

/* The device has reported an asynchronous event, harmless or not, on the QP. */
DEFINE_EVENT(rpcrdma_qp_event_class, xprtrdma_qp_event,
	TP_PROTO(const struct rpcrdma_session *session, const struct ib_event *event),
	TP_ARGS(session, event)
);

DEFINE_EVENT(rpcrdma_qp_event_class, svcrdma_qp_event,
	TP_PROTO(const struct rpcrdma_session *session, const struct ib_event *event),
	TP_ARGS(session, event)
);

/* A connection request has arrived that states the client's inline sizes. */
TRACE_EVENT(svcrdma_peer_limits,
	TP_PROTO(const struct rpcrdma_session *session,
		 const struct rpcrdma_connect_private *pmsg),

	TP_ARGS(session, pmsg),

	TP_STRUCT__entry(
		RPCRDMA_SESSION_FIELDS
		__field(u32, inline_send)
		__field(u32, inline_recv)
		__field(u8, remote_invalidate)
	),

	TP_fast_assign(
		RPCRDMA_SESSION_ASSIGN();
		__entry->inline_send = rpcrdma_decode_buffer_size(pmsg->cp_send_size);
		__entry->inline_recv = rpcrdma_decode_buffer_size(pmsg->cp_recv_size);
		__entry->remote_invalidate = !!(pmsg->cp_flags & RPCRDMA_CMP_F_SND_W_INV_OK);
	),

	TP_printk(RPCRDMA_SESSION_FORMAT " inline_send=%u inline_recv=%u remote_invalidate=%u",
		  RPCRDMA_SESSION_VALUES, __entry->inline_send, __entry->inline_recv,
		  __entry->remote_invalidate)
);

/* The server is about to ask the device for a new connection's QP. */
TRACE_EVENT(svcrdma_qp_request,
	TP_PROTO(const struct rpcrdma_session *session, const struct ib_pd *pd,
		 const struct ib_qp_cap *cap),

	TP_ARGS(session, pd, cap),

	TP_STRUCT__entry(
		RPCRDMA_SESSION_FIELDS
		__field(u32, pd_id)
		__field(u32, max_send_wr)
		__field(u32, max_recv_wr)
		__field(u32, max_send_sge)
		__field(u32, max_recv_sge)
		__field(u32, sq_depth)
		__field(u32, rq_depth)
	),

	TP_fast_assign(
		RPCRDMA_SESSION_ASSIGN();
		__entry->pd_id = pd->res.id;
		__entry->max_send_wr = cap->max_send_wr;
		__entry->max_recv_wr = cap->max_recv_wr;
		__entry->max_send_sge = cap->max_send_sge;
		__entry->max_recv_sge = cap->max_recv_sge;
		__entry->sq_depth = session->limits.sq_depth;
		__entry->rq_depth = session->limits.rq_depth;
	),

	TP_printk(RPCRDMA_SESSION_FORMAT " pd_id=%u max_send_wr=%u max_recv_wr=%u max_send_sge=%u max_recv_sge=%u sq_depth=%u rq_depth=%u",
		  RPCRDMA_SESSION_VALUES, __entry->pd_id, __entry->max_send_wr,
		  __entry->max_recv_wr, __entry->max_send_sge, __entry->max_recv_sge,
		  __entry->sq_depth, __entry->rq_depth)
);

#endif /* _TRACE_RPCRDMA_SESSION_H */

#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE rpcrdma_session
#include <trace/define_trace.h>
