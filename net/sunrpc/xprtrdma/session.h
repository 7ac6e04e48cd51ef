/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The calls that keep a connection's struct rpcrdma_session, and emit its events.
 */
#ifndef _XPRTRDMA_SESSION_H
#define _XPRTRDMA_SESSION_H

#include <linux/sunrpc/rdma_session.h>
#include <linux/sunrpc/svc_rdma.h>
#include <rdma/rdma_cm.h>

/* The attempt to connect or accept is about to take @step. */
static inline void rpcrdma_session_step(struct rpcrdma_session *session, enum rpcrdma_step step)
{
	session->step = step;
}

/* session.c */
void rpcrdma_session_init(struct rpcrdma_session *session, const struct sockaddr *peer);
void rpcrdma_session_set_route(struct rpcrdma_session *session, const struct rdma_cm_id *id);
void rpcrdma_session_set_queues(struct rpcrdma_session *session, const struct ib_qp *qp,
				const struct ib_cq *send_cq, const struct ib_cq *recv_cq);
void rpcrdma_session_open(struct rpcrdma_session *session);
void rpcrdma_session_close(struct rpcrdma_session *session, enum rpcrdma_close_reason otherwise);
void rpcrdma_session_blame(struct rpcrdma_session *session, enum rpcrdma_close_reason reason,
			   int error);
void rpcrdma_session_blame_wc(struct rpcrdma_session *session, const struct ib_wc *wc);
enum rpcrdma_closer rpcrdma_closed_by(enum rpcrdma_close_reason reason);
/* patch: rpcrdma_replay */
void rpcrdma_sessions_register(void);
void rpcrdma_sessions_unregister(void);
/* patch: end */

/* session_client.c */
struct rpcrdma_ep;
void rpcrdma_ep_session_init(struct rpcrdma_ep *ep);
void rpcrdma_ep_cm_event(struct rpcrdma_ep *ep, const struct rdma_cm_id *id,
			 const struct rdma_cm_event *event);
void rpcrdma_ep_watch_qp(struct rpcrdma_ep *ep);
void rpcrdma_ep_create_done(struct rpcrdma_ep *ep, int rc);
void rpcrdma_ep_connect_done(struct rpcrdma_ep *ep, int rc);
void rpcrdma_ep_session_close(struct rpcrdma_ep *ep);
void rpcrdma_session_blame_xprt(struct rpc_xprt *xprt, enum rpcrdma_close_reason reason);
void rpcrdma_session_blame_rqst(const struct rpc_rqst *rqst);

/* session_server.c */
void svc_rdma_session_init(struct svcxprt_rdma *rdma);
void svc_rdma_session_qp_request(struct svcxprt_rdma *rdma, const struct ib_qp_cap *cap);
void svc_rdma_session_accepted(struct svcxprt_rdma *rdma, const struct rdma_conn_param *param);
void svc_rdma_session_failed(struct svcxprt_rdma *rdma, int error);
void svc_rdma_session_close(struct svcxprt_rdma *rdma);
void svc_rdma_session_cm_event(struct svcxprt_rdma *rdma, const struct rdma_cm_event *event);
void svc_rdma_session_qp_event(struct svc_xprt *xprt, const struct ib_event *event);
void svc_rdma_blame(struct svcxprt_rdma *rdma, enum rpcrdma_close_reason reason, int error);
void svc_rdma_blame_wc(struct svcxprt_rdma *rdma, const struct ib_wc *wc);
void svc_rdma_blame_qp(struct svc_xprt *xprt);

#endif /* _XPRTRDMA_SESSION_H */
