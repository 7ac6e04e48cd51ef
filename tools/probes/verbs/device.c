// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Hooking each device context that libibverbs opens. */
#include "verbs/verbs.h"

struct context_record {
	struct record record;
	bool through_symbols;
};

static DEFINE_REGISTRY(contexts, struct context_record);

static void verbs_dump(void)
{
	dump_cqs();
	dump_srqs();
	dump_qps();
}

bool watch_context(struct ibv_context *context, bool through_symbols)
{
	struct context_record *known;

	probes_start(PROBED_VERBS, verbs_dump);
	known = registry_find(&contexts, context);
	if (!known) {
		known = registry_adopt(&contexts, context, &(struct context_record){}, 0);
		trace(verbs, device_open, .device = device_of(context));
	}
	if (known && through_symbols)
		known->through_symbols = true;

	/* Also when known: it may have been closed unseen, and another opened in its place. */
	hook_post_calls(context);
	hook_cq_calls(context);
	hook_srq_calls(context);
	hook_qp_calls(context);
	return known && known->through_symbols;
}

exported struct ibv_context *ibv_open_device(struct ibv_device *device)
{
	__auto_type real = real_verb(ibv_open_device, "IBVERBS_1.1");
	struct ibv_context *context = real ? real(device) : NULL;

	if (context)
		watch_context(context, true);
	return context;
}

exported struct ibv_context *ibv_import_device(int cmd_fd)
{
	__auto_type real = real_verb(ibv_import_device, "IBVERBS_1.10");
	struct ibv_context *context = real ? real(cmd_fd) : NULL;

	if (context)
		watch_context(context, true);
	return context;
}

/* Catches contexts from a provider's own open call, such as mlx5dv_open_device(). */
exported struct ibv_pd *ibv_alloc_pd(struct ibv_context *context)
{
	__auto_type real = real_verb(ibv_alloc_pd, "IBVERBS_1.1");

	if (!real)
		return NULL;
	watch_context(context, true);
	return real(context);
}

exported int ibv_close_device(struct ibv_context *context)
{
	__auto_type real = real_verb(ibv_close_device, "IBVERBS_1.1");
	struct context_record *known = registry_find(&contexts, context);

	if (known) {
		trace(verbs, device_close, .device = device_of(context));
		registry_remove(&contexts, context, known->record.id);
	}
	return real ? real(context) : -1;
}

static void trace_async_event(struct ibv_context *context, const struct ibv_async_event *event)
{
	struct verbs_async_event out = { .device = device_of(context), .type = event->event_type };

	switch (event->event_type) {
	case IBV_EVENT_CQ_ERR:
		out.cq = cq_id(event->element.cq);
		break;
	case IBV_EVENT_QP_FATAL:
	case IBV_EVENT_QP_REQ_ERR:
	case IBV_EVENT_QP_ACCESS_ERR:
	case IBV_EVENT_COMM_EST:
	case IBV_EVENT_SQ_DRAINED:
	case IBV_EVENT_PATH_MIG:
	case IBV_EVENT_PATH_MIG_ERR:
	case IBV_EVENT_QP_LAST_WQE_REACHED:
		out.qp_num = event->element.qp->qp_num;
		break;
	case IBV_EVENT_SRQ_ERR:
	case IBV_EVENT_SRQ_LIMIT_REACHED:
		out.srq = srq_id(event->element.srq);
		break;
	case IBV_EVENT_PORT_ACTIVE:
	case IBV_EVENT_PORT_ERR:
	case IBV_EVENT_LID_CHANGE:
	case IBV_EVENT_PKEY_CHANGE:
	case IBV_EVENT_SM_CHANGE:
	case IBV_EVENT_CLIENT_REREGISTER:
	case IBV_EVENT_GID_CHANGE:
		out.port = event->element.port_num;
		break;
	default:
		break;
	}
	emit_verbs_async_event(&out);
}

exported int ibv_get_async_event(struct ibv_context *context, struct ibv_async_event *event)
{
	__auto_type real = real_verb(ibv_get_async_event, "IBVERBS_1.1");
	int result = real ? real(context, event) : -1;

	if (!result && event_on(verbs, async_event))
		trace_async_event(context, event);
	return result;
}
