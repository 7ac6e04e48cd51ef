// SPDX-License-Identifier: GPL-2.0
/*
 * The client's side of the session events.
 */

#include "xprt_rdma.h"
#include <trace/events/rpcrdma_session.h>

void rpcrdma_ep_session_init(struct rpcrdma_ep *ep)
{
	struct rpcrdma_session *session = &ep->re_session;

	rpcrdma_session_init(session, (struct sockaddr *)&ep->re_xprt->addr);
	session->xprt_id = ep->re_xprt->id;
	session->step = RPCRDMA_STEP_RESOLVE_ADDRESS;
}

/* Must run before the handler wakes the connect worker, or drops @ep. */
void rpcrdma_ep_cm_event(struct rpcrdma_ep *ep, const struct rdma_cm_id *id,
			 const struct rdma_cm_event *event)
{
	struct rpcrdma_session *session = &ep->re_session;

	switch (event->event) {
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		rpcrdma_session_set_route(session, id);
		session->step = RPCRDMA_STEP_RESOLVE_ROUTE;
		return;
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		session->step = RPCRDMA_STEP_CHECK_DEVICE;
		return;
	case RDMA_CM_EVENT_ESTABLISHED:
		/* iWARP settles the local address only now. */
		rpcrdma_session_set_route(session, id);
		session->step = RPCRDMA_STEP_ALLOC_BUFFERS;
		return;
	case RDMA_CM_EVENT_DISCONNECTED:
		rpcrdma_session_blame(session, RPCRDMA_CLOSE_PEER_CLOSED, 0);
		break;
	case RDMA_CM_EVENT_DEVICE_REMOVAL:
		rpcrdma_session_blame(session, RPCRDMA_CLOSE_DEVICE_REMOVED, 0);
		break;
	case RDMA_CM_EVENT_ADDR_CHANGE:
		rpcrdma_session_blame(session, RPCRDMA_CLOSE_ADDRESS_CHANGED, 0);
		break;
	default:
		break;
	}

	if (session->cm_event == RPCRDMA_NO_CM_EVENT) {
		session->cm_event = event->event;
		session->cm_status = event->status;
	}
}

/* This only watches. The flushes that follow a fatal event close the connection. */
static void rpcrdma_ep_qp_event(struct ib_event *event, void *context)
{
	struct rpcrdma_session *session = context;

	trace_xprtrdma_qp_event(session, event);
	if (event->event == IB_EVENT_QP_FATAL || event->event == IB_EVENT_QP_REQ_ERR ||
	    event->event == IB_EVENT_QP_ACCESS_ERR)
		rpcrdma_session_blame(session, RPCRDMA_CLOSE_QP_ERROR, 0);
}

void rpcrdma_ep_watch_qp(struct rpcrdma_ep *ep)
{
	/* The sizes of the CQs. Creating the QP may round its own up. */
	ep->re_session.limits.sq_depth = ep->re_attr.cap.max_send_wr;
	ep->re_session.limits.rq_depth = ep->re_attr.cap.max_recv_wr;
	ep->re_attr.event_handler = rpcrdma_ep_qp_event;
	ep->re_attr.qp_context = &ep->re_session;
}

void rpcrdma_ep_create_done(struct rpcrdma_ep *ep, int rc)
{
	struct rpcrdma_session *session = &ep->re_session;

	rpcrdma_session_set_queues(session, ep->re_id->qp, ep->re_attr.send_cq,
				   ep->re_attr.recv_cq);
	if (rc)
		trace_xprtrdma_connect_failed(session, rc);
	else
		session->step = RPCRDMA_STEP_CONNECT;
}

void rpcrdma_ep_connect_done(struct rpcrdma_ep *ep, int rc)
{
	struct rpcrdma_session *session = &ep->re_session;

	if (rc) {
		trace_xprtrdma_connect_failed(session, rc);
		return;
	}
	session->limits.inline_send = ep->re_inline_send;
	session->limits.inline_recv = ep->re_inline_recv;
	session->limits.credits = ep->re_max_requests;
	session->limits.max_send_sge = ep->re_attr.cap.max_send_sge;
	session->limits.read_depth = ep->re_remote_cma.responder_resources;
	session->limits.remote_invalidate =
		ep->re_cm_private.cp_flags & RPCRDMA_CMP_F_SND_W_INV_OK;
	rpcrdma_session_open(session);
	rcu_assign_pointer(rpcx_to_rdmax(ep->re_xprt)->rx_session, session);
}

/* patch: rpcrdma_idle */
/* The RPC layer does not say why it closes, but its idle timer shows whether it ran. */
static bool rpcrdma_xprt_idled_out(const struct rpc_xprt *xprt)
{
	return xprt->idle_timeout && RB_EMPTY_ROOT(&xprt->recv_queue) &&
	       !timer_pending(&xprt->timer) &&
	       time_in_range(jiffies, xprt->timer.expires,
			     xprt->timer.expires + xprt->idle_timeout);
}

/* patch: end */
void rpcrdma_ep_session_close(struct rpcrdma_ep *ep)
{
	RCU_INIT_POINTER(rpcx_to_rdmax(ep->re_xprt)->rx_session, NULL);
/* patch: rpcrdma_idle */
	if (rpcrdma_xprt_idled_out(ep->re_xprt))
		rpcrdma_session_blame(&ep->re_session, RPCRDMA_CLOSE_IDLE, 0);
/* patch: end */
	rpcrdma_session_close(&ep->re_session, RPCRDMA_CLOSE_REQUESTED);
}

/* For callers that hold nothing to keep the transport's endpoint alive. */
void rpcrdma_session_blame_xprt(struct rpc_xprt *xprt, enum rpcrdma_close_reason reason)
{
	struct rpcrdma_session *session;

	rcu_read_lock();
	session = rcu_dereference(rpcx_to_rdmax(xprt)->rx_session);
	if (session)
		rpcrdma_session_blame(session, reason, 0);
	rcu_read_unlock();
}

/* ->send_request is about to drop the connection because of @rqst. */
void rpcrdma_session_blame_rqst(const struct rpc_rqst *rqst)
{
	bool resent = rqst->rq_connect_cookie == rqst->rq_xprt->connect_cookie;

	rpcrdma_session_blame_xprt(rqst->rq_xprt, resent ? RPCRDMA_CLOSE_RETRANSMIT :
				   RPCRDMA_CLOSE_REQUEST_FAILED);
}
