// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The life of a shared receive queue. */
#include "verbs/verbs.h"

static DEFINE_REGISTRY(srqs, struct srq_record);

#define trace_srq(name, known)							\
	trace(verbs, name, .device = (known)->device.text, .srq = (known)->record.id,	\
	      .max_wr = (known)->max_wr, .max_sge = (known)->max_sge)

static struct srq_record describe(const struct ibv_srq *srq, const struct ibv_srq_attr *attr)
{
	return (struct srq_record){
		.handle = srq->handle,
		.max_wr = attr->max_wr,
		.max_sge = attr->max_sge,
		.device = copy_device_name(srq->context),
	};
}

static void dump_srq(const void *record)
{
	const struct srq_record *known = record;

	trace_srq(srq_live, known);
}

void dump_srqs(void)
{
	registry_visit(&srqs, dump_srq);
}

static noinline struct srq_record *adopt(struct ibv_srq *srq, uint32_t stale_id)
{
	struct srq_record initial, *known;
	struct ibv_srq_attr attr = {};

	KEEP_ERRNO();

	__auto_type query = real_verb(ibv_query_srq, "IBVERBS_1.1");

	if (!query || query(srq, &attr))
		attr = (struct ibv_srq_attr){};
	initial = describe(srq, &attr);
	known = registry_adopt(&srqs, srq, &initial, stale_id);
	if (known)
		dump_srq(known);
	return known;
}

struct srq_record *srq_record(struct ibv_srq *srq)
{
	struct srq_record *known = registry_find(&srqs, srq);

	if (likely(known && known->handle == srq->handle))
		return known;
	return adopt(srq, known ? known->record.id : 0);
}

uint32_t srq_id(struct ibv_srq *srq)
{
	const struct srq_record *known = srq ? srq_record(srq) : NULL;

	return known ? known->record.id : 0;
}

static struct ibv_srq *created(struct ibv_srq *srq, const struct ibv_srq_attr *attr)
{
	if (srq) {
		struct srq_record initial = describe(srq, attr);
		const struct srq_record *known = registry_add(&srqs, srq, &initial);

		if (known)
			trace_srq(srq_create, known);
	}
	return srq;
}

exported struct ibv_srq *ibv_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *srq_init_attr)
{
	__auto_type real = real_verb(ibv_create_srq, "IBVERBS_1.1");

	return real ? created(real(pd, srq_init_attr), &srq_init_attr->attr) : NULL;
}

DEFINE_HOOK(struct ibv_srq *, create_srq_ex, ALWAYS,
	    (struct ibv_context *context, struct ibv_srq_init_attr_ex *attr), (context, attr))
{
	return created(real(context, attr), &attr->attr);
}

exported int ibv_destroy_srq(struct ibv_srq *srq)
{
	__auto_type real = real_verb(ibv_destroy_srq, "IBVERBS_1.1");
	const struct srq_record *known = registry_find(&srqs, srq);
	struct srq_record last;
	int result;

	if (!real)
		return errno;
	if (!known)
		return real(srq);

	last = *known;
	result = real(srq);
	if (!result) {
		registry_remove(&srqs, srq, last.record.id);
		trace_srq(srq_destroy, &last);
	}
	return result;
}

void hook_srq_calls(struct ibv_context *context)
{
	hook_extended(create_srq_ex, context);
}
