/* SPDX-License-Identifier: GPL-2.0 */
/*
 * RTRS client events. <trace/misc/rtrs.h> explains the common fields.
 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM rtrs_clt

#if !defined(_TRACE_EVENTS_RTRS_CLT_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TRACE_EVENTS_RTRS_CLT_H

#include <linux/tracepoint.h>
#include <rdma/ib_cm.h>

TRACE_DEFINE_ENUM(RTRS_CLT_CONNECTING);
TRACE_DEFINE_ENUM(RTRS_CLT_CONNECTING_ERR);
TRACE_DEFINE_ENUM(RTRS_CLT_RECONNECTING);
TRACE_DEFINE_ENUM(RTRS_CLT_CONNECTED);
TRACE_DEFINE_ENUM(RTRS_CLT_CLOSING);
TRACE_DEFINE_ENUM(RTRS_CLT_CLOSED);
TRACE_DEFINE_ENUM(RTRS_CLT_DEAD);

#define rtrs_show_state(x)						\
	__print_symbolic(x,						\
		{ RTRS_CLT_CONNECTING, "CONNECTING" },			\
		{ RTRS_CLT_CONNECTING_ERR, "CONNECTING_ERR" },		\
		{ RTRS_CLT_RECONNECTING, "RECONNECTING" },		\
		{ RTRS_CLT_CONNECTED, "CONNECTED" },			\
		{ RTRS_CLT_CLOSING, "CLOSING" },			\
		{ RTRS_CLT_CLOSED, "CLOSED" },				\
		{ RTRS_CLT_DEAD, "DEAD" })

#include <trace/misc/rtrs.h>

/*
 * Paths
 */

/* An attempt to connect begins. What the server decides is 0 the first time. */
DEFINE_RTRS_PATH_EVENT(rtrs_clt_path_connect);

/* The handshake is done and the path takes I/O. Replayed in any state. */
DEFINE_RTRS_PATH_EVENT(rtrs_clt_path_open);

/* The path changed state. A new path starts in CONNECTING. */
DEFINE_RTRS_STATE_EVENT(rtrs_clt_path_state);

/*
 * Something asks for the path to be closed or recovered. One failure often
 * asks many times: the cause is the first, with state CONNECTED or CONNECTING.
 */
DEFINE_RTRS_STOP_EVENT(rtrs_clt_path_stop);

/* The path is freed, and will not reconnect. */
DEFINE_RTRS_PATH_ID_EVENT(rtrs_clt_path_close);

/* The connection manager reports on one connection. */
DEFINE_RTRS_CM_EVENT(rtrs_clt_cm_event);

/* The device reports on a queue pair. The driver only logs this. */
DEFINE_RTRS_QP_EVENT(rtrs_clt_qp_event);

/*
 * The first failed completion on a connection of a CONNECTED path. The driver
 * ignores most flushes, so this can come long before it stops the path.
 */
DEFINE_RTRS_CON_ERROR_EVENT(rtrs_clt_con_error);

TRACE_DEFINE_ENUM(RTRS_STEP_CONNECT);
TRACE_DEFINE_ENUM(RTRS_STEP_HANDSHAKE);

/* An attempt failed, in making the connections or in the info exchange. */
TRACE_EVENT(rtrs_clt_connect_failed,
	TP_PROTO(const struct rtrs_path *s, enum rtrs_connect_step step,
		 int error),

	TP_ARGS(s, step, error),

	TP_STRUCT__entry(
		__field(u32, sess)
		__field(u32, path)
		__field(int, error)
		__field(u8, step)
	),

	TP_fast_assign(
		rtrs_assign_path(s);
		__entry->error = error;
		__entry->step = step;
	),

	TP_printk("sess=0x%08x path=0x%08x step=%s error=%d",
		  __entry->sess, __entry->path,
		  __print_symbolic(__entry->step,
				   { RTRS_STEP_CONNECT, "CONNECT" },
				   { RTRS_STEP_HANDSHAKE, "HANDSHAKE" }),
		  __entry->error)
);

/*
 * The peer rejected a connection. error is the RTRS server's own answer, or 0
 * if there is none, as when nothing listens.
 */
TRACE_EVENT(rtrs_clt_con_rejected,
	TP_PROTO(const struct rtrs_con *con, int cm_status, const char *text,
		 const struct rtrs_msg_conn_rsp *msg, u8 len),

	TP_ARGS(con, cm_status, text, msg, len),

	TP_STRUCT__entry(
		__field(u32, sess)
		__field(u32, path)
		__field(int, cm_status)
		__field(int, error)
		__field(u16, cid)
		rtrs_name(reject, text, NAME_MAX)
	),

	TP_fast_assign(
		rtrs_assign_con(con);
		__entry->cm_status = cm_status;
		__entry->error = msg && len >= sizeof(*msg) ?
				 (s16)le16_to_cpu(msg->errno) : 0;
		rtrs_assign_name(reject, text);
	),

	TP_printk("sess=0x%08x path=0x%08x cid=%u error=%d cm_status=%d reject=%s",
		  __entry->sess, __entry->path, __entry->cid, __entry->error,
		  __entry->cm_status, __get_str(reject))
);

/*
 * Memory regions. A path has one for each buffer, so index is the buffer id.
 */

/* An MR was allocated, while the path connects. */
DEFINE_RTRS_MR_LIFE_EVENT(rtrs_clt_mr_create);

/* An MR is about to be freed, after the path's queue pairs were drained. */
DEFINE_RTRS_MR_LIFE_EVENT(rtrs_clt_mr_destroy);

/* A request's pages are mapped; the registration goes out with the request. */
DEFINE_RTRS_MR_EVENT(rtrs_clt_reg);

/* patch: rtrs_fastreg */
/* A registration completed, well or not. Needs signal_fastreg=Y. */
DEFINE_RTRS_REG_DONE_EVENT(rtrs_clt_reg_done);

/* No rtrs_clt_reg_done will follow: this MR's last one is still to come. */
DEFINE_RTRS_MR_EVENT(rtrs_clt_reg_skipped);

/* patch: end */
/* The response says that the server invalidated the MR. */
DEFINE_RTRS_MR_EVENT(rtrs_clt_remote_inv);

/* The client is about to post a Local Invalidate. */
DEFINE_RTRS_MR_EVENT(rtrs_clt_local_inv);

/* That Local Invalidate completed. */
DEFINE_RTRS_INV_DONE_EVENT(rtrs_clt_local_inv_done);

/*
 * Requests: block I/O and control messages alike
 */

/*
 * A request is about to be posted. bytes counts its data. buf_rkey is the key
 * of the server's buffer, which rtrs_srv_arrive shows too.
 */
TRACE_EVENT(rtrs_clt_post,
	TP_PROTO(const struct rtrs_clt_path *clt_path,
		 const struct rtrs_clt_io_req *req),

	TP_ARGS(clt_path, req),

	TP_STRUCT__entry(
		__field(u32, sess)
		__field(u32, path)
		__field(u32, buf)
		__field(u32, bytes)
		__field(u32, buf_rkey)
		__field(u16, cid)
		__field(u8, dir)
	),

	TP_fast_assign(
		rtrs_assign_con(&req->con->c);
		__entry->buf = req->permit->mem_id;
		__entry->bytes = req->data_len;
		__entry->buf_rkey = clt_path->rbufs[req->permit->mem_id].rkey;
		__entry->dir = req->dir == DMA_TO_DEVICE ? WRITE : READ;
	),

	TP_printk("sess=0x%08x path=0x%08x cid=%u buf=%u dir=%s bytes=%u buf_rkey=0x%08x",
		  __entry->sess, __entry->path, __entry->cid, __entry->buf,
		  rtrs_show_dir(__entry->dir), __entry->bytes,
		  __entry->buf_rkey)
);

DECLARE_EVENT_CLASS(rtrs_clt_result_class,
	TP_PROTO(const struct rtrs_path *s, u32 buf, int error),

	TP_ARGS(s, buf, error),

	TP_STRUCT__entry(
		__field(u32, sess)
		__field(u32, path)
		__field(u32, buf)
		__field(int, error)
	),

	TP_fast_assign(
		rtrs_assign_path(s);
		__entry->buf = buf;
		__entry->error = error;
	),

	TP_printk("sess=0x%08x path=0x%08x buf=%u error=%d",
		  __entry->sess, __entry->path, __entry->buf, __entry->error)
);

#define DEFINE_RTRS_CLT_RESULT_EVENT(name)				\
	DEFINE_EVENT(rtrs_clt_result_class, name,			\
		TP_PROTO(const struct rtrs_path *s, u32 buf, int error), \
		TP_ARGS(s, buf, error))

/* A request could not be mapped or posted on this path. The next is tried. */
DEFINE_RTRS_CLT_RESULT_EVENT(rtrs_clt_post_failed);

/* The server's response arrived, with the server's result. */
DEFINE_RTRS_CLT_RESULT_EVENT(rtrs_clt_response);

/* A request has its result and its MR back, and goes to the upper layer. */
DEFINE_RTRS_CLT_RESULT_EVENT(rtrs_clt_complete);

/* No other path took a request of this failed path: it ends with error. */
DEFINE_RTRS_CLT_RESULT_EVENT(rtrs_clt_failover_failed);

/* A request of a failed path is about to be posted again, on new_path. */
TRACE_EVENT(rtrs_clt_failover,
	TP_PROTO(const struct rtrs_clt_io_req *fail_req,
		 const struct rtrs_path *alive),

	TP_ARGS(fail_req, alive),

	TP_STRUCT__entry(
		__field(u32, sess)
		__field(u32, path)
		__field(u32, buf)
		__field(u32, new_path)
	),

	TP_fast_assign(
		__entry->sess = alive->trace.sess;
		__entry->path = fail_req->trace_path;
		__entry->buf = fail_req->permit->mem_id;
		__entry->new_path = alive->trace.path;
	),

	TP_printk("sess=0x%08x path=0x%08x buf=%u new_path=0x%08x",
		  __entry->sess, __entry->path, __entry->buf, __entry->new_path)
);

#endif /* _TRACE_EVENTS_RTRS_CLT_H */

#include <trace/define_trace.h>
