/* SPDX-License-Identifier: GPL-2.0 */
/*
 * RPC-over-RDMA events for the client's memory regions (MRs).
 *
 * "conn" is the connection's id in the events of rpcrdma_session.h.
 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM rpcrdma

#if !defined(_TRACE_RPCRDMA_MR_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TRACE_RPCRDMA_MR_H

#include <linux/tracepoint.h>
#include <rdma/ib_cm.h>
#include <trace/misc/rdma.h>

struct frwr_posted;
struct rpcrdma_mr;
struct rpcrdma_req;
struct rpcrdma_xprt;

/* patch: rpcrdma_fastreg */
TRACE_DEFINE_ENUM(FRWR_SKIP_BUSY);
TRACE_DEFINE_ENUM(FRWR_SKIP_WRITE_PAD);

#define xprtrdma_show_skip_reason(x)				\
	__print_symbolic(x,					\
			 { FRWR_SKIP_BUSY, "BUSY" },		\
			 { FRWR_SKIP_WRITE_PAD, "WRITE_PAD" })

/* patch: end */
DECLARE_EVENT_CLASS(xprtrdma_mr_life_class,
	TP_PROTO(const struct rpcrdma_mr *mr),

	TP_ARGS(mr),

	TP_STRUCT__entry(
		__field(u32, conn)
		__field(u32, mr_id)
		__field(u32, handle)
		__field(u8, mapped)
	),

	TP_fast_assign(
		__entry->conn = mr->mr_session_id;
		__entry->mr_id = mr->mr_ibmr->res.id;
		__entry->handle = mr->mr_ibmr->rkey;
		__entry->mapped = !!mr->mr_device;
	),

	TP_printk("conn=%u mr_id=%u handle=0x%08x mapped=%u",
		  __entry->conn, __entry->mr_id, __entry->handle, __entry->mapped)
);

/* An MR has been allocated: at connect, or after the pool ran out. */
DEFINE_EVENT(xprtrdma_mr_life_class, xprtrdma_mr_create,
	TP_PROTO(const struct rpcrdma_mr *mr),
	TP_ARGS(mr)
);

/* An MR is about to be freed, because its connection has closed. */
DEFINE_EVENT(xprtrdma_mr_life_class, xprtrdma_mr_destroy,
	TP_PROTO(const struct rpcrdma_mr *mr),
	TP_ARGS(mr)
);

/* An RPC found the pool empty, and has to wait for more MRs. */
TRACE_EVENT(xprtrdma_mr_wait,
	TP_PROTO(const struct rpcrdma_xprt *r_xprt, const struct rpcrdma_req *req,
		 unsigned int total, unsigned int mapped),

	TP_ARGS(r_xprt, req, total, mapped),

	TP_STRUCT__entry(
		__field(u32, conn)
		__field(u32, task_id)
		__field(u32, client_id)
		__field(u32, xid)
		__field(u32, total)
		__field(u32, mapped)
	),

	TP_fast_assign(
		__entry->conn = r_xprt->rx_ep->re_session.id;
		__entry->task_id = req->rl_slot.rq_task->tk_pid;
		__entry->client_id = req->rl_slot.rq_task->tk_client->cl_clid;
		__entry->xid = be32_to_cpu(req->rl_slot.rq_xid);
		__entry->total = total;
		__entry->mapped = mapped;
	),

	TP_printk("conn=%u task_id=0x%08x client_id=0x%08x xid=0x%08x total=%u mapped=%u",
		  __entry->conn, __entry->task_id, __entry->client_id, __entry->xid,
		  __entry->total, __entry->mapped)
);

/*
 * A FastReg work request has completed. A failure always does; a success only
 * if it was signaled. Its RPC may be over by now, and the MR in use for another.
 */
TRACE_EVENT(xprtrdma_fastreg_done,
	TP_PROTO(const struct rpcrdma_mr *mr, const struct frwr_posted *posted,
		 const struct ib_wc *wc),

	TP_ARGS(mr, posted, wc),

	TP_STRUCT__entry(
		__field(u64, post_to_cqe_ns)
		__field(u32, conn)
		__field(u32, mr_id)
		__field(u32, xid)
		__field(u32, handle)
		__field(u32, status)
		__field(u32, vendor_err)
		__field(u8, signaled)
	),

	TP_fast_assign(
		__entry->conn = mr->mr_session_id;
		__entry->mr_id = mr->mr_cid.ci_completion_id;
		__entry->xid = posted->xid;
		__entry->handle = posted->handle;
		__entry->status = wc->status;
		__entry->vendor_err = wc->status == IB_WC_SUCCESS ? 0 : wc->vendor_err;
		__entry->signaled = !!posted->time_ns;
		__entry->post_to_cqe_ns = posted->time_ns ? ktime_get_ns() - posted->time_ns : 0;
	),

	TP_printk("conn=%u mr_id=%u xid=0x%08x handle=0x%08x status=%s vendor_err=0x%x signaled=%u post_to_cqe_ns=%llu",
		  __entry->conn, __entry->mr_id, __entry->xid, __entry->handle,
		  rdma_show_wc_status(__entry->status), __entry->vendor_err,
		  __entry->signaled, __entry->post_to_cqe_ns)
);

/* patch: rpcrdma_fastreg */
/* Signaling is on, but this FastReg is about to be posted without it. */
TRACE_EVENT(xprtrdma_fastreg_skipped,
	TP_PROTO(const struct rpcrdma_mr *mr, unsigned int reason),

	TP_ARGS(mr, reason),

	TP_STRUCT__entry(
		__field(u32, conn)
		__field(u32, mr_id)
		__field(u32, xid)
		__field(u32, handle)
		__field(u32, reason)
	),

	TP_fast_assign(
		__entry->conn = mr->mr_session_id;
		__entry->mr_id = mr->mr_cid.ci_completion_id;
		__entry->xid = frwr_mr_xid(mr);
		__entry->handle = mr->mr_handle;
		__entry->reason = reason;
	),

	TP_printk("conn=%u mr_id=%u xid=0x%08x handle=0x%08x reason=%s",
		  __entry->conn, __entry->mr_id, __entry->xid, __entry->handle,
		  xprtrdma_show_skip_reason(__entry->reason))
);

/* patch: end */
#endif /* _TRACE_RPCRDMA_MR_H */

#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE rpcrdma_mr
#include <trace/define_trace.h>
