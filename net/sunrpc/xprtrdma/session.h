/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the session events know about a connection, on client or server.
 */
#ifndef _XPRTRDMA_SESSION_H
#define _XPRTRDMA_SESSION_H

#include <linux/in6.h>
#include <linux/sunrpc/svc_rdma.h>
#include <rdma/rdma_cm.h>

/* Recordings hold the numbers of the next three enums. Never change one. */
enum rpcrdma_close_reason {
	RPCRDMA_CLOSE_UNKNOWN			= 0,
	RPCRDMA_CLOSE_SHUTDOWN			= 1,
	RPCRDMA_CLOSE_IDLE			= 2,
	RPCRDMA_CLOSE_REQUESTED			= 3,
	RPCRDMA_CLOSE_RPC_TIMEOUT		= 4,
	RPCRDMA_CLOSE_PEER_CLOSED		= 5,
	RPCRDMA_CLOSE_COMPLETION_ERROR		= 6,
	RPCRDMA_CLOSE_FLUSHED			= 7,
	RPCRDMA_CLOSE_QP_ERROR			= 8,
	RPCRDMA_CLOSE_DEVICE_REMOVED		= 9,
	RPCRDMA_CLOSE_ADDRESS_CHANGED		= 10,
	RPCRDMA_CLOSE_POST_FAILED		= 11,
	RPCRDMA_CLOSE_RETRANSMIT		= 12,
	RPCRDMA_CLOSE_REQUEST_FAILED		= 13,
	RPCRDMA_CLOSE_BACKCHANNEL_OVERFLOW	= 14,
	RPCRDMA_CLOSE_INJECTED			= 15,
};

enum rpcrdma_closer {
	RPCRDMA_BY_UNKNOWN	= 0,
	RPCRDMA_BY_USER		= 1,
	RPCRDMA_BY_RPC		= 2,
	RPCRDMA_BY_TRANSPORT	= 3,
	RPCRDMA_BY_PEER		= 4,
	RPCRDMA_BY_DEVICE	= 5,
};

enum rpcrdma_step {
	RPCRDMA_STEP_RESOLVE_ADDRESS	= 1,
	RPCRDMA_STEP_RESOLVE_ROUTE	= 2,
	RPCRDMA_STEP_CHECK_DEVICE	= 3,
	RPCRDMA_STEP_ALLOC_PD		= 4,
	RPCRDMA_STEP_ALLOC_CQ		= 5,
	RPCRDMA_STEP_CREATE_QP		= 6,
	RPCRDMA_STEP_POST_RECEIVES	= 7,
	RPCRDMA_STEP_NEGOTIATE		= 8,
	RPCRDMA_STEP_CONNECT		= 9,
	RPCRDMA_STEP_ACCEPT		= 10,
	RPCRDMA_STEP_ALLOC_BUFFERS	= 11,
};

#define RPCRDMA_NO_CM_EVENT		255
#define RPCRDMA_SESSION_ADDR_SIZE	28	/* of a struct sockaddr_in6 */

/* One word, so that any context can record a cause without a lock. */
union rpcrdma_cause {
	struct {
		u8	reason;
		u8	wc_status;
		s16	error;
	};
	u32		word;
};

struct rpcrdma_session_limits {
	u32	inline_send;
	u32	inline_recv;
	u32	credits;
	u32	sq_depth;
	u32	rq_depth;
	u32	max_send_sge;
	u32	rw_ctxs;
	u32	read_depth;
	bool	remote_invalidate;
};

/*
 * These are copies, because an event may fire after the cm_id, the QP or the
 * device has gone. They are kept with tracing off too: most recordings start
 * long after the connection did.
 */
struct rpcrdma_session {
	struct list_head	open_sessions;
	bool			is_open;
	bool			is_server;
	u32			id;
	int			xprt_id;
	u64			start_ns;

	struct sockaddr_in6	local;
	struct sockaddr_in6	peer;
	char			device[IB_DEVICE_NAME_MAX];
	u32			port_num;
	u32			qp_num;
	int			send_cq_id;
	int			recv_cq_id;
	struct rpcrdma_session_limits limits;

	enum rpcrdma_step	step;
	unsigned int		cm_event;
	int			cm_status;
	union rpcrdma_cause	cause;
};

/*
 * A module built outside the tree cannot add a member to struct svcxprt_rdma.
 * @rdma is first, so that freeing it frees both.
 */
struct svc_rdma_connection {
	struct svcxprt_rdma	rdma;
	struct rpcrdma_session	session;
};

#define svc_rdma_session(xprt) \
	(&container_of(xprt, struct svc_rdma_connection, rdma)->session)

static inline size_t svc_rdma_connection_size(void)
{
	return sizeof(struct svc_rdma_connection);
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
void rpcrdma_session_blame_xprt(const struct rpc_xprt *xprt, enum rpcrdma_close_reason reason);
enum rpcrdma_closer rpcrdma_closed_by(enum rpcrdma_close_reason reason);
void rpcrdma_sessions_register(void);
void rpcrdma_sessions_unregister(void);

/* session_client.c */
struct rpcrdma_ep;
void rpcrdma_ep_session_init(struct rpcrdma_ep *ep);
void rpcrdma_ep_cm_event(struct rpcrdma_ep *ep, const struct rdma_cm_id *id,
			 const struct rdma_cm_event *event);
void rpcrdma_ep_watch_qp(struct rpcrdma_ep *ep);
void rpcrdma_ep_create_done(struct rpcrdma_ep *ep, int rc);
void rpcrdma_ep_connect_done(struct rpcrdma_ep *ep, int rc);
void rpcrdma_ep_session_close(struct rpcrdma_ep *ep);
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
