/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the session events know about a connection, on client or server.
 */
#ifndef _LINUX_SUNRPC_RDMA_SESSION_H
#define _LINUX_SUNRPC_RDMA_SESSION_H

#include <linux/in6.h>
#include <rdma/ib_verbs.h>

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
/* patch: rpcrdma_replay */
	struct list_head	open_sessions;
/* patch: end */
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

#endif /* _LINUX_SUNRPC_RDMA_SESSION_H */
