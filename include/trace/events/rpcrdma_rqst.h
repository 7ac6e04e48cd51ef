/* SPDX-License-Identifier: GPL-2.0 */
/*
 * RPC-over-RDMA events that follow one RPC: the chunks that the client offers,
 * and the work requests that each side posts for it.
 *
 * "conn" is the connection's id in the events of rpcrdma_session.h.
 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM rpcrdma

#if !defined(_TRACE_RPCRDMA_RQST_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TRACE_RPCRDMA_RQST_H

#include <linux/tracepoint.h>

struct rpc_rdma_cid;
struct rpcrdma_req;
struct rpcrdma_xprt;
struct svc_rdma_recv_ctxt;
struct svcxprt_rdma;

/*
 * A chunk's MRs are those that were put on req->rl_registered after @earlier.
 * An encoded chunk may never be sent: when a later chunk of the same RPC finds
 * no MR, all are encoded again with new handles.
 */
DECLARE_EVENT_CLASS(xprtrdma_call_chunk_class,
	TP_PROTO(const struct rpcrdma_xprt *r_xprt, const struct rpcrdma_req *req,
		 const struct list_head *earlier, unsigned int position),

	TP_ARGS(r_xprt, req, earlier, position),

	TP_STRUCT__entry(
		__field(u64, offset)
		__field(u32, conn)
		__field(u32, task_id)
		__field(u32, client_id)
		__field(u32, xid)
		__field(u32, position)
		__field(u32, segments)
		__field(u32, bytes)
		__field(u32, mr_id)
		__field(u32, nents)
		__field(u32, handle)
	),

	TP_fast_assign(
		const struct rpcrdma_mr *first;

		first = rpcrdma_chunk_sum(req, earlier, &__entry->segments, &__entry->bytes);
		__entry->conn = r_xprt->rx_ep->re_session.id;
		__entry->task_id = req->rl_slot.rq_task->tk_pid;
		__entry->client_id = req->rl_slot.rq_task->tk_client->cl_clid;
		__entry->xid = be32_to_cpu(req->rl_slot.rq_xid);
		__entry->position = position;
		__entry->mr_id = first->mr_ibmr->res.id;
		__entry->nents = first->mr_nents;
		__entry->handle = first->mr_handle;
		__entry->offset = first->mr_offset;
	),

	TP_printk("conn=%u task_id=0x%08x client_id=0x%08x xid=0x%08x position=%u segments=%u bytes=%u mr_id=%u nents=%u handle=0x%08x offset=0x%016llx",
		  __entry->conn, __entry->task_id, __entry->client_id, __entry->xid,
		  __entry->position, __entry->segments, __entry->bytes, __entry->mr_id,
		  __entry->nents, __entry->handle, __entry->offset)
);

/* The client has encoded a Read chunk: data that the server is to pull. */
DEFINE_EVENT(xprtrdma_call_chunk_class, xprtrdma_read_chunk,
	TP_PROTO(const struct rpcrdma_xprt *r_xprt, const struct rpcrdma_req *req,
		 const struct list_head *earlier, unsigned int position),
	TP_ARGS(r_xprt, req, earlier, position)
);

/* "segments" and "bytes" leave out the write pad, which belongs to no RPC. */
DECLARE_EVENT_CLASS(xprtrdma_result_chunk_class,
	TP_PROTO(const struct rpcrdma_xprt *r_xprt, const struct rpcrdma_req *req,
		 const struct list_head *earlier, unsigned int wire_segments),

	TP_ARGS(r_xprt, req, earlier, wire_segments),

	TP_STRUCT__entry(
		__field(u64, offset)
		__field(u32, conn)
		__field(u32, task_id)
		__field(u32, client_id)
		__field(u32, xid)
		__field(u32, segments)
		__field(u32, bytes)
		__field(u32, pad)
		__field(u32, mr_id)
		__field(u32, nents)
		__field(u32, handle)
	),

	TP_fast_assign(
		const struct rpcrdma_mr *first;

		first = rpcrdma_chunk_sum(req, earlier, &__entry->segments, &__entry->bytes);
		__entry->conn = r_xprt->rx_ep->re_session.id;
		__entry->task_id = req->rl_slot.rq_task->tk_pid;
		__entry->client_id = req->rl_slot.rq_task->tk_client->cl_clid;
		__entry->xid = be32_to_cpu(req->rl_slot.rq_xid);
		__entry->pad = wire_segments - __entry->segments;
		__entry->mr_id = first->mr_ibmr->res.id;
		__entry->nents = first->mr_nents;
		__entry->handle = first->mr_handle;
		__entry->offset = first->mr_offset;
	),

	TP_printk("conn=%u task_id=0x%08x client_id=0x%08x xid=0x%08x segments=%u bytes=%u pad=%u mr_id=%u nents=%u handle=0x%08x offset=0x%016llx",
		  __entry->conn, __entry->task_id, __entry->client_id, __entry->xid,
		  __entry->segments, __entry->bytes, __entry->pad, __entry->mr_id,
		  __entry->nents, __entry->handle, __entry->offset)
);

#define DEFINE_RESULT_CHUNK_EVENT(name)							\
DEFINE_EVENT(xprtrdma_result_chunk_class, name,						\
	TP_PROTO(const struct rpcrdma_xprt *r_xprt, const struct rpcrdma_req *req,	\
		 const struct list_head *earlier, unsigned int wire_segments),		\
	TP_ARGS(r_xprt, req, earlier, wire_segments))

/* The client has encoded a Write chunk: room for the data of a result. */
DEFINE_RESULT_CHUNK_EVENT(xprtrdma_write_chunk);

/* The client has encoded a Reply chunk: room for a whole reply. */
DEFINE_RESULT_CHUNK_EVENT(xprtrdma_reply_chunk);

/*
 * The client is about to post a call that has no chunks, or a backchannel
 * reply. Any other call's chunk events have named its connection already.
 */
TRACE_EVENT_CONDITION(xprtrdma_inline_send,
	TP_PROTO(const struct rpcrdma_xprt *r_xprt, const struct rpcrdma_req *req),

	TP_ARGS(r_xprt, req),

	TP_CONDITION(list_empty(&req->rl_registered)),

	TP_STRUCT__entry(
		__field(u32, conn)
		__field(u32, task_id)
		__field(u32, client_id)
		__field(u32, xid)
		__field(u32, cq_id)
		__field(u32, completion_id)
	),

	TP_fast_assign(
		const struct rpc_task *task = req->rl_slot.rq_task;

		__entry->conn = r_xprt->rx_ep->re_session.id;
		__entry->task_id = task->tk_pid;
		__entry->client_id = task->tk_client ? task->tk_client->cl_clid : U32_MAX;
		__entry->xid = be32_to_cpu(req->rl_slot.rq_xid);
		__entry->cq_id = req->rl_sendctx->sc_cid.ci_queue_id;
		__entry->completion_id = req->rl_sendctx->sc_cid.ci_completion_id;
	),

	TP_printk("conn=%u task_id=0x%08x client_id=0x%08x xid=0x%08x cq_id=%u completion_id=%u",
		  __entry->conn, __entry->task_id, __entry->client_id, __entry->xid,
		  __entry->cq_id, __entry->completion_id)
);

/*
 * Ties the completion id of a server work request to the RPC it serves. The
 * xid comes from the Receive buffer: rq_xid is not yet set when Reads are posted.
 */
DECLARE_EVENT_CLASS(svcrdma_rqst_class,
	TP_PROTO(const struct svcxprt_rdma *rdma, const struct svc_rdma_recv_ctxt *rctxt,
		 const struct rpc_rdma_cid *cid),

	TP_ARGS(rdma, rctxt, cid),

	TP_STRUCT__entry(
		__field(u32, conn)
		__field(u32, xid)
		__field(u32, cq_id)
		__field(u32, completion_id)
		__field(u32, recv_cq_id)
		__field(u32, recv_completion_id)
	),

	TP_fast_assign(
		__entry->conn = rdma->sc_session.id;
		__entry->xid = be32_to_cpup(rctxt->rc_recv_buf);
		__entry->cq_id = cid->ci_queue_id;
		__entry->completion_id = cid->ci_completion_id;
		__entry->recv_cq_id = rctxt->rc_cid.ci_queue_id;
		__entry->recv_completion_id = rctxt->rc_cid.ci_completion_id;
	),

	TP_printk("conn=%u xid=0x%08x cq_id=%u completion_id=%u recv_cq_id=%u recv_completion_id=%u",
		  __entry->conn, __entry->xid, __entry->cq_id, __entry->completion_id,
		  __entry->recv_cq_id, __entry->recv_completion_id)
);

#define DEFINE_SVC_RQST_EVENT(name)							\
DEFINE_EVENT(svcrdma_rqst_class, name,							\
	TP_PROTO(const struct svcxprt_rdma *rdma,					\
		 const struct svc_rdma_recv_ctxt *rctxt,				\
		 const struct rpc_rdma_cid *cid),					\
	TP_ARGS(rdma, rctxt, cid))

/* The server is about to post the RDMA Reads that pull a call's Read chunks. */
DEFINE_SVC_RQST_EVENT(svcrdma_rqst_read);

/* The server has built, and not yet posted, the RDMA Writes for a Write chunk. */
DEFINE_SVC_RQST_EVENT(svcrdma_rqst_write);

/* The server has built, and not yet posted, the RDMA Writes for the Reply chunk. */
DEFINE_SVC_RQST_EVENT(svcrdma_rqst_write_reply);

/* The server is about to post the Send of a reply, or of an RDMA_ERROR. */
DEFINE_SVC_RQST_EVENT(svcrdma_rqst_send);

#endif /* _TRACE_RPCRDMA_RQST_H */

#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE rpcrdma_rqst
#include <trace/define_trace.h>
