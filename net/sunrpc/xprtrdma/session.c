// SPDX-License-Identifier: GPL-2.0
/*
 * The open connections of both sides, and why each one closes.
 */

/* patch: rpcrdma_replay */
#include <linux/debugfs.h>
/* patch: end */
#include <linux/module.h>

#include "xprt_rdma.h"

#define CREATE_TRACE_POINTS
#include <trace/events/rpcrdma_session.h>

static_assert(sizeof(struct sockaddr_in6) == RPCRDMA_SESSION_ADDR_SIZE);

static atomic_t last_session_id;
/* patch: rpcrdma_replay */
static LIST_HEAD(open_sessions);
static DEFINE_SPINLOCK(open_sessions_lock);
static struct dentry *debugfs_dir;
/* patch: end */

static void copy_address(struct sockaddr_in6 *to, const void *from)
{
	const struct sockaddr *address = from;

	if (address->sa_family == AF_INET)
		memcpy(to, from, sizeof(struct sockaddr_in));
	else if (address->sa_family == AF_INET6)
		memcpy(to, from, sizeof(struct sockaddr_in6));
}

/* @session must be zeroed. */
void rpcrdma_session_init(struct rpcrdma_session *session, const struct sockaddr *peer)
{
	session->id = atomic_inc_return(&last_session_id);
	session->start_ns = ktime_get_ns();
	session->xprt_id = -1;
	session->send_cq_id = -1;
	session->recv_cq_id = -1;
	session->cm_event = RPCRDMA_NO_CM_EVENT;
	strscpy(session->device, "none", sizeof(session->device));

	/* The wildcard address prints alike in every reader; AF_UNSPEC does not. */
	session->peer.sin6_family = AF_INET;
	copy_address(&session->peer, peer);
	session->local.sin6_family = session->peer.sin6_family;
}

/* @id must be bound to a device. */
void rpcrdma_session_set_route(struct rpcrdma_session *session, const struct rdma_cm_id *id)
{
	copy_address(&session->local, &id->route.addr.src_addr);
	strscpy(session->device, dev_name(&id->device->dev), sizeof(session->device));
	strreplace(session->device, ' ', '_');
	session->port_num = id->port_num;
}

/* Takes the ids of those queues that exist. */
void rpcrdma_session_set_queues(struct rpcrdma_session *session, const struct ib_qp *qp,
				const struct ib_cq *send_cq, const struct ib_cq *recv_cq)
{
	if (!IS_ERR_OR_NULL(qp))
		session->qp_num = qp->qp_num;
	if (!IS_ERR_OR_NULL(send_cq))
		session->send_cq_id = send_cq->res.id;
	if (!IS_ERR_OR_NULL(recv_cq))
		session->recv_cq_id = recv_cq->res.id;
}

static void trace_open(const struct rpcrdma_session *session)
{
	if (session->is_server)
		trace_svcrdma_session_open(session);
	else
		trace_xprtrdma_session_open(session);
}

/* The caller must call rpcrdma_session_close() before it frees @session. */
void rpcrdma_session_open(struct rpcrdma_session *session)
{
	trace_open(session);
	session->is_open = true;
/* patch: rpcrdma_replay */

	spin_lock(&open_sessions_lock);
	list_add_tail(&session->open_sessions, &open_sessions);
	spin_unlock(&open_sessions_lock);
/* patch: end */
}

/* Does nothing for a listener, or for a connection that never opened. */
void rpcrdma_session_close(struct rpcrdma_session *session, enum rpcrdma_close_reason otherwise)
{
	if (!session->is_open)
		return;
	rpcrdma_session_blame(session, otherwise, 0);

/* patch: rpcrdma_replay */
	spin_lock(&open_sessions_lock);
	list_del(&session->open_sessions);
	spin_unlock(&open_sessions_lock);

/* patch: end */
	session->is_open = false;
	if (session->is_server)
		trace_svcrdma_session_close(session);
	else
		trace_xprtrdma_session_close(session);
}

/*
 * The first cause stands, with one exception. Each CQ has a worker of its own,
 * so a flush can be handled before the error that led to it.
 */
static void record_cause(struct rpcrdma_session *session, union rpcrdma_cause cause)
{
	bool explains_flush = cause.reason == RPCRDMA_CLOSE_COMPLETION_ERROR ||
			      cause.reason == RPCRDMA_CLOSE_QP_ERROR ||
			      cause.reason == RPCRDMA_CLOSE_DEVICE_REMOVED;
	union rpcrdma_cause first = { .word = cmpxchg(&session->cause.word, 0, cause.word) };

	if (first.reason == RPCRDMA_CLOSE_FLUSHED && explains_flush)
		cmpxchg(&session->cause.word, first.word, cause.word);
}

/* Note why @session is about to close. Safe in any context. */
void rpcrdma_session_blame(struct rpcrdma_session *session, enum rpcrdma_close_reason reason,
			   int error)
{
	record_cause(session, (union rpcrdma_cause){ .reason = reason, .error = error });
}

void rpcrdma_session_blame_wc(struct rpcrdma_session *session, const struct ib_wc *wc)
{
	union rpcrdma_cause cause = {
		.reason = RPCRDMA_CLOSE_COMPLETION_ERROR,
		.wc_status = wc->status,
	};

	if (wc->status == IB_WC_WR_FLUSH_ERR)
		cause.reason = RPCRDMA_CLOSE_FLUSHED;
	record_cause(session, cause);
}

enum rpcrdma_closer rpcrdma_closed_by(enum rpcrdma_close_reason reason)
{
	switch (reason) {
	case RPCRDMA_CLOSE_SHUTDOWN:
	case RPCRDMA_CLOSE_INJECTED:
		return RPCRDMA_BY_USER;
	case RPCRDMA_CLOSE_IDLE:
	case RPCRDMA_CLOSE_REQUESTED:
	case RPCRDMA_CLOSE_RPC_TIMEOUT:
		return RPCRDMA_BY_RPC;
	case RPCRDMA_CLOSE_POST_FAILED:
	case RPCRDMA_CLOSE_RETRANSMIT:
	case RPCRDMA_CLOSE_REQUEST_FAILED:
	case RPCRDMA_CLOSE_BACKCHANNEL_OVERFLOW:
		return RPCRDMA_BY_TRANSPORT;
	case RPCRDMA_CLOSE_PEER_CLOSED:
		return RPCRDMA_BY_PEER;
	case RPCRDMA_CLOSE_COMPLETION_ERROR:
	case RPCRDMA_CLOSE_FLUSHED:
	case RPCRDMA_CLOSE_QP_ERROR:
	case RPCRDMA_CLOSE_DEVICE_REMOVED:
	case RPCRDMA_CLOSE_ADDRESS_CHANGED:
		return RPCRDMA_BY_DEVICE;
	case RPCRDMA_CLOSE_UNKNOWN:
		break;
	}
	return RPCRDMA_BY_UNKNOWN;
}

/* patch: rpcrdma_replay */
static ssize_t emit_state_write(struct file *file, const char __user *buf, size_t count,
				loff_t *position)
{
	struct rpcrdma_session *session;
	bool emit;
	int err;

	err = kstrtobool_from_user(buf, count, &emit);
	if (err)
		return err;
	if (!emit)
		return count;

	spin_lock(&open_sessions_lock);
	list_for_each_entry(session, &open_sessions, open_sessions)
		trace_open(session);
	spin_unlock(&open_sessions_lock);
	return count;
}

static const struct file_operations emit_state_fops = {
	.owner	= THIS_MODULE,
	.write	= emit_state_write,
	.llseek	= noop_llseek,
};

void rpcrdma_sessions_register(void)
{
	debugfs_dir = debugfs_create_dir(KBUILD_MODNAME, NULL);
	debugfs_create_file("emit_state", 0200, debugfs_dir, NULL, &emit_state_fops);
}

void rpcrdma_sessions_unregister(void)
{
	debugfs_remove_recursive(debugfs_dir);
}

/* patch: end */
