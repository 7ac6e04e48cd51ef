/* SPDX-License-Identifier: GPL-2.0 */
/*
 * RTRS server events. <trace/misc/rtrs.h> explains the common fields.
 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM rtrs_srv

#if !defined(_TRACE_EVENTS_RTRS_SRV_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TRACE_EVENTS_RTRS_SRV_H

#include <linux/tracepoint.h>
#include <rdma/ib_cm.h>

TRACE_DEFINE_ENUM(RTRS_SRV_CONNECTING);
TRACE_DEFINE_ENUM(RTRS_SRV_CONNECTED);
TRACE_DEFINE_ENUM(RTRS_SRV_CLOSING);
TRACE_DEFINE_ENUM(RTRS_SRV_CLOSED);

#define rtrs_show_state(x)						\
	__print_symbolic(x,						\
		{ RTRS_SRV_CONNECTING, "CONNECTING" },			\
		{ RTRS_SRV_CONNECTED, "CONNECTED" },			\
		{ RTRS_SRV_CLOSING, "CLOSING" },			\
		{ RTRS_SRV_CLOSED, "CLOSED" },				\
		{ RTRS_TRACE_NONE, "NONE" })

#include <trace/misc/rtrs.h>

/*
 * Paths
 */

/*
 * A connect request created a path, in CONNECTING. Until the client's info
 * request comes, sessname is a pair of addresses.
 */
DEFINE_RTRS_PATH_EVENT(rtrs_srv_path_connect);

/* The info request was accepted and the path takes I/O. Replayed in any state. */
DEFINE_RTRS_PATH_EVENT(rtrs_srv_path_open);

/* The path changed state. */
DEFINE_RTRS_STATE_EVENT(rtrs_srv_path_state);

/*
 * Something asks for the path to be closed. One failure often asks many
 * times: the cause is the first, with state CONNECTED or CONNECTING.
 */
DEFINE_RTRS_STOP_EVENT(rtrs_srv_path_stop);

/* The path is freed. The client may connect again under the same id. */
DEFINE_RTRS_PATH_ID_EVENT(rtrs_srv_path_close);

/* The connection manager reports on one accepted connection. */
DEFINE_RTRS_CM_EVENT(rtrs_srv_cm_event);

/* The device reports on a queue pair. The driver only logs this. */
DEFINE_RTRS_QP_EVENT(rtrs_srv_qp_event);

/*
 * The first failed completion on a connection of a CONNECTED path. The driver
 * ignores most flushes, so this can come long before it stops the path.
 */
DEFINE_RTRS_CON_ERROR_EVENT(rtrs_srv_con_error);

#define RTRS_REJECT_REASONS(each, last)					\
	each(BAD_REQUEST)						\
	each(BAD_VERSION)						\
	each(BAD_CID)							\
	each(NO_SESSION)						\
	each(PATH_STATE)						\
	each(CON_EXISTS)						\
	each(ADDR_IN_USE)						\
	each(NO_RESOURCES)						\
	last(ACCEPT_FAILED)

#define rtrs_reject_define(x)	TRACE_DEFINE_ENUM(RTRS_REJECT_##x);
#define rtrs_reject_last(x)	{ RTRS_REJECT_##x, #x }
#define rtrs_reject_each(x)	rtrs_reject_last(x),

RTRS_REJECT_REASONS(rtrs_reject_define, rtrs_reject_define)

/*
 * A connect request is rejected, and the client is sent error. If the server
 * has a path of that id, state and state_ms say in what state, and since when.
 * With BAD_REQUEST the ids are 0.
 */
TRACE_EVENT(rtrs_srv_con_reject,
	TP_PROTO(const struct rdma_cm_id *cm_id,
		 const struct rtrs_msg_conn_req *msg,
		 const struct rtrs_srv_path *srv_path,
		 enum rtrs_reject_reason reason, int error),

	TP_ARGS(cm_id, msg, srv_path, reason, error),

	TP_STRUCT__entry(
		__field(u32, sess)
		__field(u32, path)
		__field(u32, attempt)
		__field(u32, state_ms)
		__field(int, error)
		__field(u16, cid)
		__field(u8, reason)
		__field(u8, state)
		__array(u8, client, sizeof(struct sockaddr_in6))
		__array(u8, server, sizeof(struct sockaddr_in6))
	),

	TP_fast_assign(
		__entry->sess = msg ? rtrs_trace_id(&msg->paths_uuid) : 0;
		__entry->path = msg ? rtrs_trace_id(&msg->sess_uuid) : 0;
		__entry->attempt = msg ? le16_to_cpu(msg->recon_cnt) : 0;
		__entry->state_ms = srv_path ? rtrs_trace_state_ms(&srv_path->s) : 0;
		__entry->error = error;
		__entry->cid = msg ? le16_to_cpu(msg->cid) : 0;
		__entry->reason = reason;
		__entry->state = srv_path ? srv_path->state : RTRS_TRACE_NONE;
		rtrs_trace_copy_addr(__entry->client, &cm_id->route.addr.dst_addr);
		rtrs_trace_copy_addr(__entry->server, &cm_id->route.addr.src_addr);
	),

	TP_printk("sess=0x%08x path=0x%08x cid=%u attempt=%u reason=%s error=%d state=%s state_ms=%u client=%pISpc server=%pISpc",
		  __entry->sess, __entry->path, __entry->cid, __entry->attempt,
		  __print_symbolic(__entry->reason,
				   RTRS_REJECT_REASONS(rtrs_reject_each, rtrs_reject_last)),
		  __entry->error, rtrs_show_state(__entry->state),
		  __entry->state_ms, __entry->client, __entry->server)
);

/*
 * Memory regions. With always_invalidate a path has one for each buffer, and
 * index is the buffer id. Without it, a few cover all buffers and stay valid.
 */

/* An MR was allocated. It is registered as the path opens. */
DEFINE_RTRS_MR_LIFE_EVENT(rtrs_srv_mr_create);

/* An MR is about to be freed. */
DEFINE_RTRS_MR_LIFE_EVENT(rtrs_srv_mr_destroy);

/* A request arrived, and its buffer is about to be closed to the client. */
DEFINE_RTRS_MR_EVENT(rtrs_srv_local_inv);

/* That Local Invalidate completed. The request is dispatched next. */
DEFINE_RTRS_INV_DONE_EVENT(rtrs_srv_local_inv_done);

/* The buffer is registered again, with a new key, along with the response. */
DEFINE_RTRS_MR_EVENT(rtrs_srv_reg);

/* patch: rtrs_fastreg */
/* That registration completed, well or not. Needs signal_fastreg=Y. */
DEFINE_RTRS_REG_DONE_EVENT(rtrs_srv_reg_done);

/* No rtrs_srv_reg_done will follow: this MR's last one is still to come. */
DEFINE_RTRS_MR_EVENT(rtrs_srv_reg_skipped);

/* patch: end */
/*
 * Requests: block I/O and control messages alike
 */

/* A request arrived. buf_rkey is the key that rtrs_clt_post showed. */
TRACE_EVENT(rtrs_srv_arrive,
	TP_PROTO(const struct rtrs_srv_path *srv_path,
		 const struct rtrs_con *con, u32 buf),

	TP_ARGS(srv_path, con, buf),

	TP_STRUCT__entry(
		__field(u32, sess)
		__field(u32, path)
		__field(u32, buf)
		__field(u32, buf_rkey)
		__field(u16, cid)
	),

	TP_fast_assign(
		/* Each MR but the last covers as many buffers as the first. */
		u32 index = buf / srv_path->mrs[0].sgt.orig_nents;

		rtrs_assign_con(con);
		__entry->buf = buf;
		__entry->buf_rkey = srv_path->mrs[index].mr->rkey;
	),

	TP_printk("sess=0x%08x path=0x%08x cid=%u buf=%u buf_rkey=0x%08x",
		  __entry->sess, __entry->path, __entry->cid, __entry->buf,
		  __entry->buf_rkey)
);

/* A request is about to go to the upper layer. bytes counts its data. */
TRACE_EVENT(rtrs_srv_dispatch,
	TP_PROTO(const struct rtrs_srv_op *id, u32 bytes),

	TP_ARGS(id, bytes),

	TP_STRUCT__entry(
		__field(u32, sess)
		__field(u32, path)
		__field(u32, buf)
		__field(u32, bytes)
		__field(u16, cid)
		__field(u8, dir)
	),

	TP_fast_assign(
		rtrs_assign_con(&id->con->c);
		__entry->buf = id->msg_id;
		__entry->bytes = bytes;
		__entry->dir = id->dir;
	),

	TP_printk("sess=0x%08x path=0x%08x cid=%u buf=%u dir=%s bytes=%u",
		  __entry->sess, __entry->path, __entry->cid, __entry->buf,
		  rtrs_show_dir(__entry->dir), __entry->bytes)
);

/*
 * A response of any kind is about to be posted. bytes counts the data written
 * to the client, and inv_rkey is the client's MR that it invalidates, or 0.
 */
TRACE_EVENT(rtrs_srv_response,
	TP_PROTO(const struct rtrs_srv_op *id, int error, u32 bytes,
		 const struct ib_send_wr *inv_wr),

	TP_ARGS(id, error, bytes, inv_wr),

	TP_STRUCT__entry(
		__field(u32, sess)
		__field(u32, path)
		__field(u32, buf)
		__field(int, error)
		__field(u32, bytes)
		__field(u32, inv_rkey)
		__field(u16, cid)
		__field(u8, dir)
	),

	TP_fast_assign(
		rtrs_assign_con(&id->con->c);
		__entry->buf = id->msg_id;
		__entry->error = error;
		__entry->bytes = bytes;
		__entry->inv_rkey = inv_wr ? inv_wr->ex.invalidate_rkey : 0;
		__entry->dir = id->dir;
	),

	TP_printk("sess=0x%08x path=0x%08x cid=%u buf=%u dir=%s error=%d bytes=%u inv_rkey=0x%08x",
		  __entry->sess, __entry->path, __entry->cid, __entry->buf,
		  rtrs_show_dir(__entry->dir), __entry->error, __entry->bytes,
		  __entry->inv_rkey)
);

/* A response has to wait for room in the send queue. */
TRACE_EVENT(rtrs_srv_sq_full,
	TP_PROTO(const struct rtrs_srv_op *id),

	TP_ARGS(id),

	TP_STRUCT__entry(
		__field(u32, sess)
		__field(u32, path)
		__field(u32, buf)
		__field(u16, cid)
	),

	TP_fast_assign(
		rtrs_assign_con(&id->con->c);
		__entry->buf = id->msg_id;
	),

	TP_printk("sess=0x%08x path=0x%08x cid=%u buf=%u",
		  __entry->sess, __entry->path, __entry->cid, __entry->buf)
);

#define RTRS_DROP_REASONS(each, last)					\
	each(PATH_STATE)						\
	each(BAD_SG_COUNT)						\
	each(BAD_USR_LEN)						\
	each(BAD_TYPE)							\
	each(BAD_BUFFER)						\
	each(POST_FAILED)						\
	each(RESPONSE_PATH_STATE)					\
	last(RESPONSE_FAILED)

#define rtrs_drop_define(x)	TRACE_DEFINE_ENUM(RTRS_DROP_##x);
#define rtrs_drop_last(x)	{ RTRS_DROP_##x, #x }
#define rtrs_drop_each(x)	rtrs_drop_last(x),

RTRS_DROP_REASONS(rtrs_drop_define, rtrs_drop_define)

/*
 * A request gets no reply. With a RESPONSE_ reason it has been executed.
 * enum rtrs_drop_reason says what value holds.
 */
TRACE_EVENT(rtrs_srv_drop,
	TP_PROTO(const struct rtrs_con *con, u32 buf,
		 enum rtrs_drop_reason reason, int value),

	TP_ARGS(con, buf, reason, value),

	TP_STRUCT__entry(
		__field(u32, sess)
		__field(u32, path)
		__field(u32, buf)
		__field(int, value)
		__field(u16, cid)
		__field(u8, reason)
		__field(u8, state)
	),

	TP_fast_assign(
		rtrs_assign_con(con);
		__entry->buf = buf;
		__entry->value = value;
		__entry->reason = reason;
		__entry->state = to_srv_path(con->path)->state;
	),

	TP_printk("sess=0x%08x path=0x%08x cid=%u buf=%u reason=%s value=%d state=%s",
		  __entry->sess, __entry->path, __entry->cid, __entry->buf,
		  __print_symbolic(__entry->reason,
				   RTRS_DROP_REASONS(rtrs_drop_each, rtrs_drop_last)),
		  __entry->value, rtrs_show_state(__entry->state))
);

#endif /* _TRACE_EVENTS_RTRS_SRV_H */

#include <trace/define_trace.h>
