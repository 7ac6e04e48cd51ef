// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Completion queues: their life, polling, arming and waking. */
#include <string.h>

#include "core/polling.h"
#include "core/watch.h"
#include "verbs/verbs.h"

struct cq_record {
	struct record record;
	uint64_t empty_polls;
	uint64_t wc_flags;	/* what an extended CQ can be asked */
	uint32_t handle;
	uint32_t entries;
	int channel;
	struct device_name device;
};

static DEFINE_REGISTRY(cqs, struct cq_record);

#define POLLS_ON (event_on(verbs, poll_cq) | usdt_dumped)

#define trace_cq(name, known)								\
	trace(verbs, name, .device = (known)->device.text, .cq = (known)->record.id,	\
	      .entries = (known)->entries, .channel = (known)->channel)

static struct cq_record describe(const struct ibv_cq *cq, uint64_t wc_flags)
{
	return (struct cq_record){
		.wc_flags = wc_flags,
		.handle = cq->handle,
		.entries = cq->cqe,
		.channel = cq->channel ? cq->channel->fd : -1,
		.device = copy_device_name(cq->context),
	};
}

static void dump_cq(const void *record)
{
	const struct cq_record *known = record;

	trace_cq(cq_live, known);
}

void dump_cqs(void)
{
	registry_visit(&cqs, dump_cq);
}

static noinline struct cq_record *adopt(struct ibv_cq *cq, uint32_t stale_id)
{
	struct cq_record initial = describe(cq, 0);
	struct cq_record *known = registry_adopt(&cqs, cq, &initial, stale_id);

	if (known)
		dump_cq(known);
	return known;
}

/* Never NULL: if memory is short, the CQ is traced as number 0. */
static struct cq_record *cq_record(struct ibv_cq *cq)
{
	static struct cq_record unknown;
	struct cq_record *known = registry_find(&cqs, cq);

	if (likely(known && known->handle == cq->handle))
		return known;
	return adopt(cq, known ? known->record.id : 0) ?: &unknown;
}

uint32_t cq_id(struct ibv_cq *cq)
{
	return cq ? cq_record(cq)->record.id : 0;
}

static void created(struct ibv_cq *cq, uint64_t wc_flags)
{
	struct cq_record initial = describe(cq, wc_flags);
	const struct cq_record *known = registry_add(&cqs, cq, &initial);

	if (known)
		trace_cq(cq_create, known);
}

static bool is_receive(uint32_t opcode)
{
	return opcode & IBV_WC_RECV;
}

/* Providers leave the length of other completions unset. */
static bool has_length(uint32_t opcode)
{
	return is_receive(opcode) || opcode == IBV_WC_RDMA_READ ||
	       opcode == IBV_WC_COMP_SWAP || opcode == IBV_WC_FETCH_ADD;
}

/* A program flushes its own queues whenever it closes them. */
static void note_failure(uint32_t status)
{
	if (status != IBV_WC_WR_FLUSH_ERR)
		watch_mark(error);
}

/* What libfabric polls for itself neither begins nor ends a wait of the program's. */
static void note_own_poll(bool found)
{
	if (!in_fabric_call())
		note_poll(found);
}

DEFINE_HOOK(int, poll_cq, POLLS_ON,
	    (struct ibv_cq *cq, int wanted, struct ibv_wc *wc), (cq, wanted, wc))
{
	struct cq_record *known;
	int found;

	notice_usdt_tools();
	known = cq_record(cq);
	found = real(cq, wanted, wc);
	note_own_poll(found);
	if (!found)
		count_up(&known->empty_polls);

	for (int i = 0; i < found; i++) {
		struct verbs_poll_cq event = {
			.device = device_of(cq->context),
			.cq = known->record.id,
			.qp_num = wc[i].qp_num,
			.wr_id = wc[i].wr_id,
			.opcode = OPCODE_UNKNOWN,
			.status = wc[i].status,
			.empty_polls = take_count(&known->empty_polls),
			.batch_full = i == wanted - 1,
		};

		if (event.status == IBV_WC_SUCCESS) {
			event.opcode = wc[i].opcode;
			event.flags = wc[i].wc_flags;
			event.length = has_length(event.opcode) ? wc[i].byte_len : 0;
			event.src_qp = is_receive(event.opcode) ? wc[i].src_qp : 0;
		} else {
			event.vendor_err = wc[i].vendor_err;
			note_failure(event.status);
		}
		emit_verbs_poll_cq(&event);
	}
	return found;
}

static void trace_current(struct ibv_cq_ex *cq, struct cq_record *known)
{
	struct verbs_poll_cq event = {
		.device = device_of(cq->context),
		.cq = known->record.id,
		.wr_id = cq->wr_id,
		.opcode = OPCODE_UNKNOWN,
		.status = cq->status,
		.empty_polls = take_count(&known->empty_polls),
	};

	if (known->wc_flags & IBV_WC_EX_WITH_QP_NUM)
		event.qp_num = ibv_wc_read_qp_num(cq);
	if (event.status == IBV_WC_SUCCESS) {
		event.opcode = ibv_wc_read_opcode(cq);
		event.flags = cq->read_wc_flags ? ibv_wc_read_wc_flags(cq) : 0;
		if (known->wc_flags & IBV_WC_EX_WITH_BYTE_LEN && has_length(event.opcode))
			event.length = ibv_wc_read_byte_len(cq);
		if (known->wc_flags & IBV_WC_EX_WITH_SRC_QP && is_receive(event.opcode))
			event.src_qp = ibv_wc_read_src_qp(cq);
	} else {
		event.vendor_err = cq->read_vendor_err ? ibv_wc_read_vendor_err(cq) : 0;
		note_failure(event.status);
	}
	emit_verbs_poll_cq(&event);
}

DEFINE_HOOK(int, start_poll, POLLS_ON,
	    (struct ibv_cq_ex *cq, struct ibv_poll_cq_attr *attr), (cq, attr))
{
	struct cq_record *known;
	int result;

	notice_usdt_tools();
	known = cq_record(ibv_cq_ex_to_cq(cq));
	result = real(cq, attr);
	note_own_poll(!result);
	if (!result)
		trace_current(cq, known);
	else if (result == ENOENT)
		count_up(&known->empty_polls);
	return result;
}

DEFINE_HOOK(int, next_poll, POLLS_ON, (struct ibv_cq_ex *cq), (cq))
{
	int result = real(cq);

	if (!result)
		trace_current(cq, cq_record(ibv_cq_ex_to_cq(cq)));
	return result;
}

/* An extended CQ gives only the fields asked for at creation, so ask for ours too. */
static struct ibv_cq_ex *create_with_our_fields(const struct cq_maker *maker,
						struct ibv_cq_init_attr_ex *attr, uint64_t *wc_flags)
{
	static const uint64_t extras[] = {
		IBV_WC_EX_WITH_QP_NUM | IBV_WC_EX_WITH_BYTE_LEN | IBV_WC_EX_WITH_SRC_QP,
		IBV_WC_EX_WITH_QP_NUM,
	};

	KEEP_ERRNO();

	/* The program's structure is only as long as its comp_mask says. */
	if (attr->comp_mask & ~(IBV_CQ_INIT_ATTR_MASK_FLAGS | IBV_CQ_INIT_ATTR_MASK_PD))
		return NULL;

	for (size_t i = 0; i < sizeof(extras) / sizeof(*extras); i++) {
		struct ibv_cq_init_attr_ex ours = {};
		struct ibv_cq_ex *cq;

		memcpy(&ours, attr, offsetof(struct ibv_cq_init_attr_ex, flags));
		if (attr->comp_mask & IBV_CQ_INIT_ATTR_MASK_FLAGS)
			ours.flags = attr->flags;
		if (attr->comp_mask & IBV_CQ_INIT_ATTR_MASK_PD)
			ours.parent_domain = attr->parent_domain;
		ours.wc_flags |= extras[i];
		cq = maker->make(maker, &ours);
		if (!cq)
			continue;
		if (ours.cqe != attr->cqe)
			attr->cqe = ours.cqe;
		*wc_flags |= extras[i];
		return cq;
	}
	return NULL;
}

struct ibv_cq_ex *create_extended_cq(const struct cq_maker *maker, struct ibv_cq_init_attr_ex *attr)
{
	uint64_t wc_flags = attr->wc_flags;
	struct ibv_cq_ex *cq = create_with_our_fields(maker, attr, &wc_flags);

	if (!cq)
		cq = maker->make(maker, attr);
	if (!cq)
		return NULL;

	if (!cq->read_qp_num)
		wc_flags &= ~(uint64_t)IBV_WC_EX_WITH_QP_NUM;
	if (!cq->read_byte_len)
		wc_flags &= ~(uint64_t)IBV_WC_EX_WITH_BYTE_LEN;
	if (!cq->read_src_qp)
		wc_flags &= ~(uint64_t)IBV_WC_EX_WITH_SRC_QP;
	created(ibv_cq_ex_to_cq(cq), wc_flags);
	hook_call(start_poll, cq->start_poll);
	hook_call(next_poll, cq->next_poll);
	return cq;
}

static struct ibv_cq_ex *make_ordinary_cq(const struct cq_maker *maker,
					  struct ibv_cq_init_attr_ex *attr)
{
	return ((__typeof__(&ibv_create_cq_ex))maker->real)(maker->context, attr);
}

DEFINE_HOOK(struct ibv_cq_ex *, create_cq_ex, ALWAYS,
	    (struct ibv_context *context, struct ibv_cq_init_attr_ex *attr), (context, attr))
{
	return create_extended_cq(&(struct cq_maker){ make_ordinary_cq, (any_function)real, context },
				  attr);
}

exported struct ibv_cq *ibv_create_cq(struct ibv_context *context, int cqe, void *cq_context,
				      struct ibv_comp_channel *channel, int comp_vector)
{
	__auto_type real = real_verb(ibv_create_cq, "IBVERBS_1.1");
	struct ibv_cq *cq = real ? real(context, cqe, cq_context, channel, comp_vector) : NULL;

	if (cq) {
		watch_context(context, false);
		created(cq, 0);
	}
	return cq;
}

exported int ibv_destroy_cq(struct ibv_cq *cq)
{
	__auto_type real = real_verb(ibv_destroy_cq, "IBVERBS_1.1");
	const struct cq_record *known = registry_find(&cqs, cq);
	struct cq_record last;
	int result;

	if (!real)
		return errno;
	if (!known)
		return real(cq);

	last = *known;
	result = real(cq);
	if (!result) {
		registry_remove(&cqs, cq, last.record.id);
		trace(verbs, cq_destroy, .device = last.device.text, .cq = last.record.id,
		      .empty_polls = last.empty_polls);
	}
	return result;
}

DEFINE_HOOK(int, req_notify_cq, event_on(verbs, cq_arm),
	    (struct ibv_cq *cq, int solicited_only), (cq, solicited_only))
{
	struct cq_record *known = cq_record(cq);

	trace(verbs, cq_arm, .device = device_of(cq->context), .cq = known->record.id,
	      .solicited_only = !!solicited_only, .empty_polls = take_count(&known->empty_polls));
	return real(cq, solicited_only);
}

exported int ibv_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **cq,
			      void **cq_context)
{
	__auto_type real = real_verb(ibv_get_cq_event, "IBVERBS_1.1");
	int result;

	trace(verbs, cq_wait, .device = device_of(channel->context), .channel = channel->fd);
	result = real ? real(channel, cq, cq_context) : -1;
	if (!result && event_on(verbs, cq_wake)) {
		struct cq_record *known = cq_record(*cq);

		trace(verbs, cq_wake, .device = device_of(channel->context), .cq = known->record.id,
		      .empty_polls = take_count(&known->empty_polls));
	}
	return result;
}

void hook_cq_calls(struct ibv_context *context)
{
	hook_call(poll_cq, context->ops.poll_cq);
	hook_call(req_notify_cq, context->ops.req_notify_cq);
	hook_extended(create_cq_ex, context);
}
