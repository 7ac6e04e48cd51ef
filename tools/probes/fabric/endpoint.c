// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The life of an endpoint. */
#include <rdma/fi_cm.h>

#include "fabric/fabric.h"

DEFINE_REGISTRY(fabric_eps, struct ep_record);

#define trace_ep(name, known)								\
	trace(fabric, name, .ep = (known)->record.id, .layer = (known)->layer,		\
	      .provider = (known)->provider, .domain = (known)->domain,			\
	      .type = (known)->type, .tx_size = (known)->tx.size, .rx_size = (known)->rx.size)

static void trace_bindings(const struct ep_record *known)
{
	trace(fabric, ep_bind, .ep = known->record.id, .layer = known->layer,
	      .tx_cq = known->tx.cq, .rx_cq = known->rx.cq);
}

static void dump_ep(const void *record)
{
	const struct ep_record *known = record;

	trace_ep(ep_live, known);
	trace_bindings(known);
}

void fabric_dump(void)
{
	registry_visit(&fabric_eps, dump_ep);
}

static void note_binding(struct ep_record *known, const struct fid *bound, uint64_t flags)
{
	const struct cq_record *cq = registry_find(&fabric_cqs, bound);
	const struct record *av = registry_find(&fabric_avs, bound);

	if (av) {
		known->av = av->id;
		trace(fabric, av_bind, .ep = known->record.id, .av = av->id);
	}
	if (!cq)
		return;
	if (flags & FI_TRANSMIT) {
		known->tx.cq = cq->record.id;
		known->tx.selective = flags & FI_SELECTIVE_COMPLETION;
	}
	if (flags & FI_RECV) {
		known->rx.cq = cq->record.id;
		known->rx.selective = flags & FI_SELECTIVE_COMPLETION;
	}
	trace_bindings(known);
}

/* Providers choose other tables as an endpoint is bound and enabled, so look again after each. */
DEFINE_HOOK(int, fid_bind, ALWAYS,
	    (struct fid *fid, struct fid *bound, uint64_t flags), (fid, bound, flags))
{
	int result = real(fid, bound, flags);
	struct ep_record *known = result ? NULL : registry_find(&fabric_eps, fid);

	if (known) {
		note_binding(known, bound, flags);
		hook_transfers((struct fid_ep *)fid);
	}
	return result;
}

static void note_op_flags(struct ep_record *known, uint64_t flags)
{
	struct direction *direction = flags & FI_TRANSMIT ? &known->tx : &known->rx;

	direction->op_flags = flags & ~(FI_TRANSMIT | FI_RECV);
}

DEFINE_HOOK(int, fid_control, ALWAYS,
	    (struct fid *fid, int command, void *argument), (fid, command, argument))
{
	int result = real(fid, command, argument);
	struct ep_record *known = result ? NULL : registry_find(&fabric_eps, fid);

	if (known && command == FI_ENABLE)
		hook_transfers((struct fid_ep *)fid);
	if (known && command == FI_SETOPSFLAG)
		note_op_flags(known, *(const uint64_t *)argument);
	return result;
}

DEFINE_HOOK(int, cm_shutdown, event_on(fabric, cm_event),
	    (struct fid_ep *ep, uint64_t flags), (ep, flags))
{
	const struct ep_record *known = registry_find(&fabric_eps, ep);

	if (known)
		trace(fabric, cm_event, .ep = known->record.id, .layer = known->layer,
		      .type = CM_LOCAL_SHUTDOWN);
	return real(ep, flags);
}

DEFINE_HOOK(int, tx_ctx, ALWAYS,
	    (struct fid_ep *scalable, int index, struct fi_tx_attr *attr, struct fid_ep **ep,
	     void *context),
	    (scalable, index, attr, ep, context))
{
	int result = real(scalable, index, attr, ep, context);
	const struct ep_record *parent = result ? NULL : registry_find(&fabric_eps, scalable);

	if (parent) {
		struct ep_record initial = *parent;

		if (attr) {
			initial.tx.op_flags = attr->op_flags;
			initial.tx.size = attr->size;
		}
		initial.rx = (struct direction){};
		watch_endpoint(*ep, &initial);
	}
	return result;
}

DEFINE_HOOK(int, rx_ctx, ALWAYS,
	    (struct fid_ep *scalable, int index, struct fi_rx_attr *attr, struct fid_ep **ep,
	     void *context),
	    (scalable, index, attr, ep, context))
{
	int result = real(scalable, index, attr, ep, context);
	const struct ep_record *parent = result ? NULL : registry_find(&fabric_eps, scalable);

	if (parent) {
		struct ep_record initial = *parent;

		if (attr) {
			initial.rx.op_flags = attr->op_flags;
			initial.rx.size = attr->size;
		}
		initial.tx = (struct direction){};
		watch_endpoint(*ep, &initial);
	}
	return result;
}

void watch_endpoint(struct fid_ep *ep, const struct ep_record *initial)
{
	struct ep_record *known = registry_add(&fabric_eps, ep, initial);

	if (!known)
		return;
	known->runs = NULL;
	pthread_mutex_init(&known->runs_lock, NULL);
	trace_ep(ep_open, known);
	/* A context has the address vector of its scalable endpoint. */
	if (known->av)
		trace(fabric, av_bind, .ep = known->record.id, .av = known->av);

	hook_close(&ep->fid);
	hook_op(fid_bind, ep->fid.ops, bind);
	hook_op(fid_control, ep->fid.ops, control);
	hook_op(tx_ctx, ep->ops, tx_ctx);
	hook_op(rx_ctx, ep->ops, rx_ctx);
	hook_op(cm_shutdown, ep->cm, shutdown);
	hook_addresses(ep);
	hook_transfers(ep);
}

void endpoint_closed(struct ep_record *last)
{
	close_runs(last);
	trace(fabric, ep_close, .ep = last->record.id, .layer = last->layer);
}
