// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The message, tagged and RMA calls: each says where its arguments go in the event. */
#include <rdma/fi_rma.h>
#include <rdma/fi_tagged.h>

#include "fabric/fabric.h"

#define OPERATION(kind, how, ...) { .event = { .op = (kind), .form = (how), __VA_ARGS__ } }
#define TRACED(op, ep, call) (op_begin(op, ep) ? op_end(op, call) : (call))

static uint64_t iov_length(const struct iovec *iov, size_t count)
{
	uint64_t length = 0;

	for (size_t i = 0; iov && i < count; i++)
		length += iov[i].iov_len;
	return length;
}

DEFINE_HOOK(ssize_t, msg_recv, OPS_ON,
	    (struct fid_ep *ep, void *buf, size_t len, void *desc, fi_addr_t peer, void *context),
	    (ep, buf, len, desc, peer, context))
{
	struct operation op = OPERATION(OP_RECV, FORM_PLAIN, .length = len, .peer = peer,
					.context = (uintptr_t)context);

	return TRACED(&op, ep, real(ep, buf, len, desc, peer, context));
}

DEFINE_HOOK(ssize_t, msg_recvv, OPS_ON,
	    (struct fid_ep *ep, const struct iovec *iov, void **desc, size_t count,
	     fi_addr_t peer, void *context),
	    (ep, iov, desc, count, peer, context))
{
	struct operation op = OPERATION(OP_RECV, FORM_VECTOR, .length = iov_length(iov, count),
					.peer = peer, .context = (uintptr_t)context);

	return TRACED(&op, ep, real(ep, iov, desc, count, peer, context));
}

DEFINE_HOOK(ssize_t, msg_recvmsg, OPS_ON,
	    (struct fid_ep *ep, const struct fi_msg *msg, uint64_t flags),
	    (ep, msg, flags))
{
	struct operation op = OPERATION(OP_RECV, FORM_MSG, .flags = flags, .peer = msg->addr,
					.length = iov_length(msg->msg_iov, msg->iov_count),
					.context = (uintptr_t)msg->context);

	return TRACED(&op, ep, real(ep, msg, flags));
}

DEFINE_HOOK(ssize_t, msg_send, OPS_ON,
	    (struct fid_ep *ep, const void *buf, size_t len, void *desc, fi_addr_t peer,
	     void *context),
	    (ep, buf, len, desc, peer, context))
{
	struct operation op = OPERATION(OP_SEND, FORM_PLAIN, .length = len, .peer = peer,
					.context = (uintptr_t)context);

	return TRACED(&op, ep, real(ep, buf, len, desc, peer, context));
}

DEFINE_HOOK(ssize_t, msg_sendv, OPS_ON,
	    (struct fid_ep *ep, const struct iovec *iov, void **desc, size_t count,
	     fi_addr_t peer, void *context),
	    (ep, iov, desc, count, peer, context))
{
	struct operation op = OPERATION(OP_SEND, FORM_VECTOR, .length = iov_length(iov, count),
					.peer = peer, .context = (uintptr_t)context);

	return TRACED(&op, ep, real(ep, iov, desc, count, peer, context));
}

DEFINE_HOOK(ssize_t, msg_sendmsg, OPS_ON,
	    (struct fid_ep *ep, const struct fi_msg *msg, uint64_t flags),
	    (ep, msg, flags))
{
	struct operation op = OPERATION(OP_SEND, FORM_MSG, .flags = flags, .peer = msg->addr,
					.length = iov_length(msg->msg_iov, msg->iov_count),
					.context = (uintptr_t)msg->context);

	return TRACED(&op, ep, real(ep, msg, flags));
}

DEFINE_HOOK(ssize_t, msg_senddata, OPS_ON,
	    (struct fid_ep *ep, const void *buf, size_t len, void *desc, uint64_t data,
	     fi_addr_t peer, void *context),
	    (ep, buf, len, desc, data, peer, context))
{
	struct operation op = OPERATION(OP_SEND, FORM_DATA, .length = len, .peer = peer,
					.context = (uintptr_t)context);

	return TRACED(&op, ep, real(ep, buf, len, desc, data, peer, context));
}

DEFINE_HOOK(ssize_t, msg_inject, OPS_ON,
	    (struct fid_ep *ep, const void *buf, size_t len, fi_addr_t peer),
	    (ep, buf, len, peer))
{
	struct operation op = OPERATION(OP_SEND, FORM_INJECT, .length = len, .peer = peer);

	return TRACED(&op, ep, real(ep, buf, len, peer));
}

DEFINE_HOOK(ssize_t, msg_injectdata, OPS_ON,
	    (struct fid_ep *ep, const void *buf, size_t len, uint64_t data, fi_addr_t peer),
	    (ep, buf, len, data, peer))
{
	struct operation op = OPERATION(OP_SEND, FORM_INJECT_DATA, .length = len, .peer = peer);

	return TRACED(&op, ep, real(ep, buf, len, data, peer));
}

static void hook_msg(struct fi_ops_msg *table)
{
	hook_op(msg_recv, table, recv);
	hook_op(msg_recvv, table, recvv);
	hook_op(msg_recvmsg, table, recvmsg);
	hook_op(msg_send, table, send);
	hook_op(msg_sendv, table, sendv);
	hook_op(msg_sendmsg, table, sendmsg);
	hook_op(msg_senddata, table, senddata);
	hook_op(msg_inject, table, inject);
	hook_op(msg_injectdata, table, injectdata);
}

DEFINE_HOOK(ssize_t, tagged_recv, OPS_ON,
	    (struct fid_ep *ep, void *buf, size_t len, void *desc, fi_addr_t peer, uint64_t tag,
	     uint64_t ignore, void *context),
	    (ep, buf, len, desc, peer, tag, ignore, context))
{
	struct operation op = OPERATION(OP_TRECV, FORM_PLAIN, .length = len, .peer = peer,
					.tag = tag, .context = (uintptr_t)context);

	return TRACED(&op, ep, real(ep, buf, len, desc, peer, tag, ignore, context));
}

DEFINE_HOOK(ssize_t, tagged_recvv, OPS_ON,
	    (struct fid_ep *ep, const struct iovec *iov, void **desc, size_t count,
	     fi_addr_t peer, uint64_t tag, uint64_t ignore, void *context),
	    (ep, iov, desc, count, peer, tag, ignore, context))
{
	struct operation op = OPERATION(OP_TRECV, FORM_VECTOR, .length = iov_length(iov, count),
					.peer = peer, .tag = tag, .context = (uintptr_t)context);

	return TRACED(&op, ep, real(ep, iov, desc, count, peer, tag, ignore, context));
}

DEFINE_HOOK(ssize_t, tagged_recvmsg, OPS_ON,
	    (struct fid_ep *ep, const struct fi_msg_tagged *msg, uint64_t flags),
	    (ep, msg, flags))
{
	struct operation op = OPERATION(OP_TRECV, FORM_MSG, .flags = flags, .peer = msg->addr,
					.length = iov_length(msg->msg_iov, msg->iov_count),
					.tag = msg->tag, .context = (uintptr_t)msg->context);

	return TRACED(&op, ep, real(ep, msg, flags));
}

DEFINE_HOOK(ssize_t, tagged_send, OPS_ON,
	    (struct fid_ep *ep, const void *buf, size_t len, void *desc, fi_addr_t peer,
	     uint64_t tag, void *context),
	    (ep, buf, len, desc, peer, tag, context))
{
	struct operation op = OPERATION(OP_TSEND, FORM_PLAIN, .length = len, .peer = peer,
					.tag = tag, .context = (uintptr_t)context);

	return TRACED(&op, ep, real(ep, buf, len, desc, peer, tag, context));
}

DEFINE_HOOK(ssize_t, tagged_sendv, OPS_ON,
	    (struct fid_ep *ep, const struct iovec *iov, void **desc, size_t count,
	     fi_addr_t peer, uint64_t tag, void *context),
	    (ep, iov, desc, count, peer, tag, context))
{
	struct operation op = OPERATION(OP_TSEND, FORM_VECTOR, .length = iov_length(iov, count),
					.peer = peer, .tag = tag, .context = (uintptr_t)context);

	return TRACED(&op, ep, real(ep, iov, desc, count, peer, tag, context));
}

DEFINE_HOOK(ssize_t, tagged_sendmsg, OPS_ON,
	    (struct fid_ep *ep, const struct fi_msg_tagged *msg, uint64_t flags),
	    (ep, msg, flags))
{
	struct operation op = OPERATION(OP_TSEND, FORM_MSG, .flags = flags, .peer = msg->addr,
					.length = iov_length(msg->msg_iov, msg->iov_count),
					.tag = msg->tag, .context = (uintptr_t)msg->context);

	return TRACED(&op, ep, real(ep, msg, flags));
}

DEFINE_HOOK(ssize_t, tagged_senddata, OPS_ON,
	    (struct fid_ep *ep, const void *buf, size_t len, void *desc, uint64_t data,
	     fi_addr_t peer, uint64_t tag, void *context),
	    (ep, buf, len, desc, data, peer, tag, context))
{
	struct operation op = OPERATION(OP_TSEND, FORM_DATA, .length = len, .peer = peer,
					.tag = tag, .context = (uintptr_t)context);

	return TRACED(&op, ep, real(ep, buf, len, desc, data, peer, tag, context));
}

DEFINE_HOOK(ssize_t, tagged_inject, OPS_ON,
	    (struct fid_ep *ep, const void *buf, size_t len, fi_addr_t peer, uint64_t tag),
	    (ep, buf, len, peer, tag))
{
	struct operation op = OPERATION(OP_TSEND, FORM_INJECT, .length = len, .peer = peer,
					.tag = tag);

	return TRACED(&op, ep, real(ep, buf, len, peer, tag));
}

DEFINE_HOOK(ssize_t, tagged_injectdata, OPS_ON,
	    (struct fid_ep *ep, const void *buf, size_t len, uint64_t data, fi_addr_t peer,
	     uint64_t tag),
	    (ep, buf, len, data, peer, tag))
{
	struct operation op = OPERATION(OP_TSEND, FORM_INJECT_DATA, .length = len, .peer = peer,
					.tag = tag);

	return TRACED(&op, ep, real(ep, buf, len, data, peer, tag));
}

static void hook_tagged(struct fi_ops_tagged *table)
{
	hook_op(tagged_recv, table, recv);
	hook_op(tagged_recvv, table, recvv);
	hook_op(tagged_recvmsg, table, recvmsg);
	hook_op(tagged_send, table, send);
	hook_op(tagged_sendv, table, sendv);
	hook_op(tagged_sendmsg, table, sendmsg);
	hook_op(tagged_senddata, table, senddata);
	hook_op(tagged_inject, table, inject);
	hook_op(tagged_injectdata, table, injectdata);
}

DEFINE_HOOK(ssize_t, rma_read, OPS_ON,
	    (struct fid_ep *ep, void *buf, size_t len, void *desc, fi_addr_t peer, uint64_t addr,
	     uint64_t key, void *context),
	    (ep, buf, len, desc, peer, addr, key, context))
{
	struct operation op = OPERATION(OP_READ, FORM_PLAIN, .length = len, .peer = peer,
					.context = (uintptr_t)context);

	return TRACED(&op, ep, real(ep, buf, len, desc, peer, addr, key, context));
}

DEFINE_HOOK(ssize_t, rma_readv, OPS_ON,
	    (struct fid_ep *ep, const struct iovec *iov, void **desc, size_t count,
	     fi_addr_t peer, uint64_t addr, uint64_t key, void *context),
	    (ep, iov, desc, count, peer, addr, key, context))
{
	struct operation op = OPERATION(OP_READ, FORM_VECTOR, .length = iov_length(iov, count),
					.peer = peer, .context = (uintptr_t)context);

	return TRACED(&op, ep, real(ep, iov, desc, count, peer, addr, key, context));
}

DEFINE_HOOK(ssize_t, rma_readmsg, OPS_ON,
	    (struct fid_ep *ep, const struct fi_msg_rma *msg, uint64_t flags),
	    (ep, msg, flags))
{
	struct operation op = OPERATION(OP_READ, FORM_MSG, .flags = flags, .peer = msg->addr,
					.length = iov_length(msg->msg_iov, msg->iov_count),
					.context = (uintptr_t)msg->context);

	return TRACED(&op, ep, real(ep, msg, flags));
}

DEFINE_HOOK(ssize_t, rma_write, OPS_ON,
	    (struct fid_ep *ep, const void *buf, size_t len, void *desc, fi_addr_t peer,
	     uint64_t addr, uint64_t key, void *context),
	    (ep, buf, len, desc, peer, addr, key, context))
{
	struct operation op = OPERATION(OP_WRITE, FORM_PLAIN, .length = len, .peer = peer,
					.context = (uintptr_t)context);

	return TRACED(&op, ep, real(ep, buf, len, desc, peer, addr, key, context));
}

DEFINE_HOOK(ssize_t, rma_writev, OPS_ON,
	    (struct fid_ep *ep, const struct iovec *iov, void **desc, size_t count,
	     fi_addr_t peer, uint64_t addr, uint64_t key, void *context),
	    (ep, iov, desc, count, peer, addr, key, context))
{
	struct operation op = OPERATION(OP_WRITE, FORM_VECTOR, .length = iov_length(iov, count),
					.peer = peer, .context = (uintptr_t)context);

	return TRACED(&op, ep, real(ep, iov, desc, count, peer, addr, key, context));
}

DEFINE_HOOK(ssize_t, rma_writemsg, OPS_ON,
	    (struct fid_ep *ep, const struct fi_msg_rma *msg, uint64_t flags),
	    (ep, msg, flags))
{
	struct operation op = OPERATION(OP_WRITE, FORM_MSG, .flags = flags, .peer = msg->addr,
					.length = iov_length(msg->msg_iov, msg->iov_count),
					.context = (uintptr_t)msg->context);

	return TRACED(&op, ep, real(ep, msg, flags));
}

DEFINE_HOOK(ssize_t, rma_writedata, OPS_ON,
	    (struct fid_ep *ep, const void *buf, size_t len, void *desc, uint64_t data,
	     fi_addr_t peer, uint64_t addr, uint64_t key, void *context),
	    (ep, buf, len, desc, data, peer, addr, key, context))
{
	struct operation op = OPERATION(OP_WRITE, FORM_DATA, .length = len, .peer = peer,
					.context = (uintptr_t)context);

	return TRACED(&op, ep, real(ep, buf, len, desc, data, peer, addr, key, context));
}

DEFINE_HOOK(ssize_t, rma_inject, OPS_ON,
	    (struct fid_ep *ep, const void *buf, size_t len, fi_addr_t peer, uint64_t addr,
	     uint64_t key),
	    (ep, buf, len, peer, addr, key))
{
	struct operation op = OPERATION(OP_WRITE, FORM_INJECT, .length = len, .peer = peer);

	return TRACED(&op, ep, real(ep, buf, len, peer, addr, key));
}

DEFINE_HOOK(ssize_t, rma_injectdata, OPS_ON,
	    (struct fid_ep *ep, const void *buf, size_t len, uint64_t data, fi_addr_t peer,
	     uint64_t addr, uint64_t key),
	    (ep, buf, len, data, peer, addr, key))
{
	struct operation op = OPERATION(OP_WRITE, FORM_INJECT_DATA, .length = len, .peer = peer);

	return TRACED(&op, ep, real(ep, buf, len, data, peer, addr, key));
}

static void hook_rma(struct fi_ops_rma *table)
{
	hook_op(rma_read, table, read);
	hook_op(rma_readv, table, readv);
	hook_op(rma_readmsg, table, readmsg);
	hook_op(rma_write, table, write);
	hook_op(rma_writev, table, writev);
	hook_op(rma_writemsg, table, writemsg);
	hook_op(rma_writedata, table, writedata);
	hook_op(rma_inject, table, inject);
	hook_op(rma_injectdata, table, injectdata);
}

void hook_transfers(struct fid_ep *ep)
{
	hook_msg(ep->msg);
	hook_tagged(ep->tagged);
	hook_rma(ep->rma);
}
