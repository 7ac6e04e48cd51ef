// SPDX-License-Identifier: GPL-2.0
/*
 * The server's side of the session events.
 */

#include "xprt_rdma.h"
#include <trace/events/rpcrdma_session.h>

void svc_rdma_session_init(struct svcxprt_rdma *rdma)
{
	struct rpcrdma_session *session = &rdma->sc_session;

	/* Not xpt_remote, whose port is always zero. */
	rpcrdma_session_init(session, (struct sockaddr *)&rdma->sc_cm_id->route.addr.dst_addr);
	rpcrdma_session_set_route(session, rdma->sc_cm_id);
	session->is_server = true;
	session->step = RPCRDMA_STEP_CHECK_DEVICE;
}

void svc_rdma_session_qp_request(struct svcxprt_rdma *rdma, const struct ib_qp_cap *cap)
{
	struct rpcrdma_session *session = &rdma->sc_session;

	rpcrdma_session_set_queues(session, NULL, rdma->sc_sq_cq, rdma->sc_rq_cq);
	session->step = RPCRDMA_STEP_CREATE_QP;
	session->limits.sq_depth = rdma->sc_sq_depth;
	session->limits.rq_depth = cap->max_recv_wr;
	session->limits.rw_ctxs = cap->max_rdma_ctxs;
	trace_svcrdma_qp_request(session, rdma->sc_pd, cap);
}

/* The new transport is still XPT_BUSY, so it cannot have been detached. */
void svc_rdma_session_accepted(struct svcxprt_rdma *rdma, const struct rdma_conn_param *param)
{
	struct rpcrdma_session *session = &rdma->sc_session;

	session->qp_num = rdma->sc_qp->qp_num;
	session->limits.inline_send = rdma->sc_max_req_size;
	session->limits.inline_recv = rdma->sc_max_req_size;
	session->limits.credits = rdma->sc_max_requests;
	session->limits.max_send_sge = rdma->sc_max_send_sges;
	session->limits.read_depth = param->initiator_depth;
	session->limits.remote_invalidate = rdma->sc_snd_w_inv;
	rpcrdma_session_open(session);
}

void svc_rdma_session_failed(struct svcxprt_rdma *rdma, int error)
{
	struct rpcrdma_session *session = &rdma->sc_session;

	if (!trace_svcrdma_accept_failed_enabled())
		return;
	rpcrdma_session_set_queues(session, rdma->sc_qp, rdma->sc_sq_cq, rdma->sc_rq_cq);
	error = error ?: PTR_ERR_OR_ZERO(rdma->sc_pd) ?: PTR_ERR_OR_ZERO(rdma->sc_sq_cq) ?:
		PTR_ERR_OR_ZERO(rdma->sc_rq_cq);
	trace_svcrdma_accept_failed(session, error);
}

void svc_rdma_session_close(struct svcxprt_rdma *rdma)
{
	rpcrdma_session_close(&rdma->sc_session, RPCRDMA_CLOSE_REQUESTED);
}

/*
 * svcrdma records its cause before it sets XPT_CLOSE. If that is set with no
 * cause, the RPC layer asked first, and what fails now is a consequence.
 */
static struct rpcrdma_session *svc_rdma_closing_session(struct svcxprt_rdma *rdma)
{
	if (test_bit(XPT_CLOSE, &rdma->sc_xprt.xpt_flags))
		rpcrdma_session_blame(&rdma->sc_session, RPCRDMA_CLOSE_REQUESTED, 0);
	return &rdma->sc_session;
}

void svc_rdma_blame(struct svcxprt_rdma *rdma, enum rpcrdma_close_reason reason, int error)
{
	rpcrdma_session_blame(svc_rdma_closing_session(rdma), reason, error);
}

void svc_rdma_blame_wc(struct svcxprt_rdma *rdma, const struct ib_wc *wc)
{
	/* A good Receive closes the connection only if no more could be posted. */
	if (wc->status == IB_WC_SUCCESS)
		svc_rdma_blame(rdma, RPCRDMA_CLOSE_POST_FAILED, 0);
	else
		rpcrdma_session_blame_wc(svc_rdma_closing_session(rdma), wc);
}

void svc_rdma_session_cm_event(struct svcxprt_rdma *rdma, const struct rdma_cm_event *event)
{
	if (event->event == RDMA_CM_EVENT_DISCONNECTED)
		svc_rdma_blame(rdma, RPCRDMA_CLOSE_PEER_CLOSED, 0);
	else if (event->event == RDMA_CM_EVENT_DEVICE_REMOVAL)
		svc_rdma_blame(rdma, RPCRDMA_CLOSE_DEVICE_REMOVED, 0);
}

void svc_rdma_session_qp_event(struct svc_xprt *xprt, const struct ib_event *event)
{
	struct svcxprt_rdma *rdma = container_of(xprt, struct svcxprt_rdma, sc_xprt);

	/* IB_EVENT_COMM_EST can come before svc_rdma_accept() has finished. */
	rpcrdma_session_set_queues(&rdma->sc_session, rdma->sc_qp, NULL, NULL);
	trace_svcrdma_qp_event(&rdma->sc_session, event);
}

void svc_rdma_blame_qp(struct svc_xprt *xprt)
{
	svc_rdma_blame(container_of(xprt, struct svcxprt_rdma, sc_xprt), RPCRDMA_CLOSE_QP_ERROR, 0);
}
