/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Event classes that the RTRS client and server share.
 *
 * Include this inside the multi-read section of an event header, after
 * defining rtrs_show_state() for that side's path states.
 *
 * Fields with one meaning everywhere:
 *   sess   the first 32 bits of the session's UUID
 *   path   the first 32 bits of the path's UUID; it survives a reconnect
 *   cid    the connection within the path; 0 carries control messages
 *   buf    the server buffer that the request occupies
 *   error  0 or a negative errno
 * The first four have the same value on both hosts.
 */

#include <trace/misc/rdma.h>

#define RTRS_STOP_REASONS(each, last)					\
	each(USER)							\
	each(USER_RECONNECT)						\
	each(SESSION_CLOSE)						\
	each(HEARTBEAT_LOST)						\
	each(COMPLETION)						\
	each(CM_EVENT)							\
	each(POST_FAILED)						\
	each(BAD_MESSAGE)						\
	each(CONNECT_FAILED)						\
	last(RECONNECT_LIMIT)

#define rtrs_stop_define(x)	TRACE_DEFINE_ENUM(RTRS_STOP_##x);
#define rtrs_stop_last(x)	{ RTRS_STOP_##x, #x }
#define rtrs_stop_each(x)	rtrs_stop_last(x),

RTRS_STOP_REASONS(rtrs_stop_define, rtrs_stop_define)

#define rtrs_show_stop_reason(x)					\
	__print_symbolic(x, RTRS_STOP_REASONS(rtrs_stop_each, rtrs_stop_last))

#define rtrs_show_cm_event(x)						\
	__print_symbolic(x, RDMA_CM_EVENT_LIST, { RTRS_TRACE_NONE, "NONE" })

#define rtrs_show_dir(x)						\
	__print_symbolic(x, { READ, "READ" }, { WRITE, "WRITE" })

#define rtrs_assign_path(s)						\
	do {								\
		__entry->sess = (s)->trace.sess;			\
		__entry->path = (s)->trace.path;			\
	} while (0)

#define rtrs_assign_con(con)						\
	do {								\
		rtrs_assign_path((con)->path);				\
		__entry->cid = (con)->cid;				\
	} while (0)

/*
 * All that is known of a path. state_ms is its time in that state, attempt
 * counts the client's connect attempts from 1, and replay is set when the
 * event was asked for through debugfs.
 */
DECLARE_EVENT_CLASS(rtrs_path_class,
	TP_PROTO(const struct rtrs_path *s, const struct rtrs_path_info *info),

	TP_ARGS(s, info),

	TP_STRUCT__entry(
		__field(u32, sess)
		__field(u32, path)
		__field(u32, state_ms)
		__field(u32, attempt)
		__field(u32, connections)
		__field(u32, queue_depth)
		__field(u32, buf_size)
		__field(u8, state)
		__field(u8, always_invalidate)
		__field(u8, port)
		__field(u8, replay)
		__array(u8, client, sizeof(struct sockaddr_in6))
		__array(u8, server, sizeof(struct sockaddr_in6))
		rtrs_name(device, info->device, IB_DEVICE_NAME_MAX)
		rtrs_name(sessname, s->sessname, NAME_MAX)
	),

	TP_fast_assign(
		rtrs_assign_path(s);
		__entry->state_ms = rtrs_trace_state_ms(s);
		__entry->attempt = s->recon_cnt;
		__entry->connections = s->con_num;
		__entry->queue_depth = info->queue_depth;
		__entry->buf_size = info->buf_size;
		__entry->state = info->state;
		__entry->always_invalidate = info->always_invalidate;
		__entry->port = info->port;
		__entry->replay = info->replay;
		rtrs_trace_copy_addr(__entry->client, info->client);
		rtrs_trace_copy_addr(__entry->server, info->server);
		rtrs_assign_name(device, info->device);
		rtrs_assign_name(sessname, s->sessname);
	),

	TP_printk("sess=0x%08x path=0x%08x state=%s state_ms=%u attempt=%u connections=%u queue_depth=%u buf_size=%u always_invalidate=%u client=%pISpc server=%pISpc port=%u replay=%u device=%s sessname=%s",
		  __entry->sess, __entry->path, rtrs_show_state(__entry->state),
		  __entry->state_ms, __entry->attempt, __entry->connections,
		  __entry->queue_depth, __entry->buf_size,
		  __entry->always_invalidate, __entry->client, __entry->server,
		  __entry->port, __entry->replay, __get_str(device),
		  __get_str(sessname))
);

#define DEFINE_RTRS_PATH_EVENT(name)					\
	DEFINE_EVENT(rtrs_path_class, name,				\
		TP_PROTO(const struct rtrs_path *s,			\
			 const struct rtrs_path_info *info),		\
		TP_ARGS(s, info))

DECLARE_EVENT_CLASS(rtrs_path_id_class,
	TP_PROTO(const struct rtrs_path *s),

	TP_ARGS(s),

	TP_STRUCT__entry(
		__field(u32, sess)
		__field(u32, path)
	),

	TP_fast_assign(
		rtrs_assign_path(s);
	),

	TP_printk("sess=0x%08x path=0x%08x", __entry->sess, __entry->path)
);

#define DEFINE_RTRS_PATH_ID_EVENT(name)					\
	DEFINE_EVENT(rtrs_path_id_class, name,				\
		TP_PROTO(const struct rtrs_path *s),			\
		TP_ARGS(s))

/* old_ms is the time that the path spent in old_state. */
DECLARE_EVENT_CLASS(rtrs_state_class,
	TP_PROTO(const struct rtrs_path *s, u8 old_state, u8 state),

	TP_ARGS(s, old_state, state),

	TP_STRUCT__entry(
		__field(u32, sess)
		__field(u32, path)
		__field(u32, old_ms)
		__field(u8, old_state)
		__field(u8, state)
	),

	TP_fast_assign(
		rtrs_assign_path(s);
		__entry->old_ms = rtrs_trace_state_ms(s);
		__entry->old_state = old_state;
		__entry->state = state;
	),

	TP_printk("sess=0x%08x path=0x%08x state=%s old_state=%s old_ms=%u",
		  __entry->sess, __entry->path, rtrs_show_state(__entry->state),
		  rtrs_show_state(__entry->old_state), __entry->old_ms)
);

#define DEFINE_RTRS_STATE_EVENT(name)					\
	DEFINE_EVENT(rtrs_state_class, name,				\
		TP_PROTO(const struct rtrs_path *s, u8 old_state, u8 state), \
		TP_ARGS(s, old_state, state))

/*
 * status and vendor_err belong to the reason COMPLETION, cm_event and
 * cm_status to CM_EVENT.
 */
DECLARE_EVENT_CLASS(rtrs_stop_class,
	TP_PROTO(const struct rtrs_path *s, u8 state,
		 enum rtrs_stop_reason reason, int error,
		 const struct ib_wc *wc, const struct rdma_cm_event *ev),

	TP_ARGS(s, state, reason, error, wc, ev),

	TP_STRUCT__entry(
		__field(u32, sess)
		__field(u32, path)
		__field(int, error)
		__field(u32, vendor_err)
		__field(int, cm_status)
		__field(u8, state)
		__field(u8, reason)
		__field(u8, status)
		__field(u8, cm_event)
	),

	TP_fast_assign(
		rtrs_assign_path(s);
		__entry->error = error;
		__entry->vendor_err = wc ? wc->vendor_err : 0;
		__entry->cm_status = ev ? ev->status : 0;
		__entry->state = state;
		__entry->reason = reason;
		__entry->status = wc ? wc->status : IB_WC_SUCCESS;
		__entry->cm_event = ev ? ev->event : RTRS_TRACE_NONE;
	),

	TP_printk("sess=0x%08x path=0x%08x state=%s reason=%s error=%d status=%s vendor_err=0x%x cm_event=%s cm_status=%d",
		  __entry->sess, __entry->path, rtrs_show_state(__entry->state),
		  rtrs_show_stop_reason(__entry->reason), __entry->error,
		  rdma_show_wc_status(__entry->status), __entry->vendor_err,
		  rtrs_show_cm_event(__entry->cm_event), __entry->cm_status)
);

#define DEFINE_RTRS_STOP_EVENT(name)					\
	DEFINE_EVENT(rtrs_stop_class, name,				\
		TP_PROTO(const struct rtrs_path *s, u8 state,		\
			 enum rtrs_stop_reason reason, int error,	\
			 const struct ib_wc *wc,			\
			 const struct rdma_cm_event *ev),		\
		TP_ARGS(s, state, reason, error, wc, ev))

DECLARE_EVENT_CLASS(rtrs_cm_class,
	TP_PROTO(const struct rtrs_con *con, const struct rdma_cm_event *ev),

	TP_ARGS(con, ev),

	TP_STRUCT__entry(
		__field(u32, sess)
		__field(u32, path)
		__field(int, cm_status)
		__field(u16, cid)
		__field(u8, cm_event)
	),

	TP_fast_assign(
		rtrs_assign_con(con);
		__entry->cm_status = ev->status;
		__entry->cm_event = ev->event;
	),

	TP_printk("sess=0x%08x path=0x%08x cid=%u cm_event=%s cm_status=%d",
		  __entry->sess, __entry->path, __entry->cid,
		  rtrs_show_cm_event(__entry->cm_event), __entry->cm_status)
);

/* A connect request comes to the listener, whose context is no connection. */
#define DEFINE_RTRS_CM_EVENT(name)					\
	DEFINE_EVENT_CONDITION(rtrs_cm_class, name,			\
		TP_PROTO(const struct rtrs_con *con,			\
			 const struct rdma_cm_event *ev),		\
		TP_ARGS(con, ev),					\
		TP_CONDITION(ev->event != RDMA_CM_EVENT_CONNECT_REQUEST))

DECLARE_EVENT_CLASS(rtrs_qp_class,
	TP_PROTO(const struct rtrs_con *con, const struct ib_event *ev),

	TP_ARGS(con, ev),

	TP_STRUCT__entry(
		__field(u32, sess)
		__field(u32, path)
		__field(u16, cid)
		__field(u8, event)
	),

	TP_fast_assign(
		rtrs_assign_con(con);
		__entry->event = ev->event;
	),

	TP_printk("sess=0x%08x path=0x%08x cid=%u event=%s",
		  __entry->sess, __entry->path, __entry->cid,
		  rdma_show_ib_event(__entry->event))
);

#define DEFINE_RTRS_QP_EVENT(name)					\
	DEFINE_EVENT(rtrs_qp_class, name,				\
		TP_PROTO(const struct rtrs_con *con,			\
			 const struct ib_event *ev),			\
		TP_ARGS(con, ev))

DECLARE_EVENT_CLASS(rtrs_con_error_class,
	TP_PROTO(const struct rtrs_con *con, const struct ib_wc *wc),

	TP_ARGS(con, wc),

	TP_STRUCT__entry(
		__field(u32, sess)
		__field(u32, path)
		__field(u32, vendor_err)
		__field(u16, cid)
		__field(u8, status)
	),

	TP_fast_assign(
		rtrs_assign_con(con);
		__entry->vendor_err = wc->vendor_err;
		__entry->status = wc->status;
	),

	TP_printk("sess=0x%08x path=0x%08x cid=%u status=%s vendor_err=0x%x",
		  __entry->sess, __entry->path, __entry->cid,
		  rdma_show_wc_status(__entry->status), __entry->vendor_err)
);

#define DEFINE_RTRS_CON_ERROR_EVENT(name)				\
	DEFINE_EVENT(rtrs_con_error_class, name,			\
		TP_PROTO(const struct rtrs_con *con,			\
			 const struct ib_wc *wc),			\
		TP_ARGS(con, wc))

/* mr is the id that "rdma resource show mr" calls mrn. */
DECLARE_EVENT_CLASS(rtrs_mr_life_class,
	TP_PROTO(const struct rtrs_path *s, u32 index, const struct ib_mr *mr),

	TP_ARGS(s, index, mr),

	TP_STRUCT__entry(
		__field(u32, sess)
		__field(u32, path)
		__field(u32, index)
		__field(u32, mr)
		__field(u32, rkey)
	),

	TP_fast_assign(
		rtrs_assign_path(s);
		__entry->index = index;
		__entry->mr = mr->res.id;
		__entry->rkey = mr->rkey;
	),

	TP_printk("sess=0x%08x path=0x%08x index=%u mr=%u rkey=0x%08x",
		  __entry->sess, __entry->path, __entry->index, __entry->mr,
		  __entry->rkey)
);

#define DEFINE_RTRS_MR_LIFE_EVENT(name)					\
	DEFINE_EVENT(rtrs_mr_life_class, name,				\
		TP_PROTO(const struct rtrs_path *s, u32 index,		\
			 const struct ib_mr *mr),			\
		TP_ARGS(s, index, mr))

DECLARE_EVENT_CLASS(rtrs_mr_class,
	TP_PROTO(const struct rtrs_path *s, u32 buf, const struct ib_mr *mr),

	TP_ARGS(s, buf, mr),

	TP_STRUCT__entry(
		__field(u32, sess)
		__field(u32, path)
		__field(u32, buf)
		__field(u32, mr)
		__field(u32, rkey)
		__field(u32, length)
	),

	TP_fast_assign(
		rtrs_assign_path(s);
		__entry->buf = buf;
		__entry->mr = mr->res.id;
		__entry->rkey = mr->rkey;
		__entry->length = mr->length;
	),

	TP_printk("sess=0x%08x path=0x%08x buf=%u mr=%u rkey=0x%08x length=%u",
		  __entry->sess, __entry->path, __entry->buf, __entry->mr,
		  __entry->rkey, __entry->length)
);

#define DEFINE_RTRS_MR_EVENT(name)					\
	DEFINE_EVENT(rtrs_mr_class, name,				\
		TP_PROTO(const struct rtrs_path *s, u32 buf,		\
			 const struct ib_mr *mr),			\
		TP_ARGS(s, buf, mr))

DECLARE_EVENT_CLASS(rtrs_inv_done_class,
	TP_PROTO(const struct rtrs_path *s, u32 buf, const struct ib_mr *mr,
		 const struct ib_wc *wc),

	TP_ARGS(s, buf, mr, wc),

	TP_STRUCT__entry(
		__field(u32, sess)
		__field(u32, path)
		__field(u32, buf)
		__field(u32, mr)
		__field(u32, rkey)
		__field(u32, vendor_err)
		__field(u8, status)
	),

	TP_fast_assign(
		rtrs_assign_path(s);
		__entry->buf = buf;
		__entry->mr = mr->res.id;
		__entry->rkey = mr->rkey;
		__entry->vendor_err = wc->status ? wc->vendor_err : 0;
		__entry->status = wc->status;
	),

	TP_printk("sess=0x%08x path=0x%08x buf=%u mr=%u rkey=0x%08x status=%s vendor_err=0x%x",
		  __entry->sess, __entry->path, __entry->buf, __entry->mr,
		  __entry->rkey, rdma_show_wc_status(__entry->status),
		  __entry->vendor_err)
);

#define DEFINE_RTRS_INV_DONE_EVENT(name)				\
	DEFINE_EVENT(rtrs_inv_done_class, name,				\
		TP_PROTO(const struct rtrs_path *s, u32 buf,		\
			 const struct ib_mr *mr, const struct ib_wc *wc), \
		TP_ARGS(s, buf, mr, wc))
/* patch: rtrs_fastreg */

/* The buffer may serve another request by now, so only the snapshot is read. */
DECLARE_EVENT_CLASS(rtrs_reg_done_class,
	TP_PROTO(const struct rtrs_reg_signal *signal, const struct ib_wc *wc),

	TP_ARGS(signal, wc),

	TP_STRUCT__entry(
		__field(u64, post_to_cqe_ns)
		__field(u32, sess)
		__field(u32, path)
		__field(u32, buf)
		__field(u32, mr)
		__field(u32, rkey)
		__field(u32, vendor_err)
		__field(u8, status)
	),

	TP_fast_assign(
		__entry->post_to_cqe_ns = ktime_get_ns() - signal->posted_ns;
		rtrs_assign_path(signal->path);
		__entry->buf = signal->buf;
		__entry->mr = signal->mr;
		__entry->rkey = signal->rkey;
		__entry->vendor_err = wc->status ? wc->vendor_err : 0;
		__entry->status = wc->status;
	),

	TP_printk("sess=0x%08x path=0x%08x buf=%u mr=%u rkey=0x%08x status=%s vendor_err=0x%x post_to_cqe_ns=%llu",
		  __entry->sess, __entry->path, __entry->buf, __entry->mr,
		  __entry->rkey, rdma_show_wc_status(__entry->status),
		  __entry->vendor_err, __entry->post_to_cqe_ns)
);

#define DEFINE_RTRS_REG_DONE_EVENT(name)				\
	DEFINE_EVENT(rtrs_reg_done_class, name,				\
		TP_PROTO(const struct rtrs_reg_signal *signal,		\
			 const struct ib_wc *wc),			\
		TP_ARGS(signal, wc))
/* patch: end */
