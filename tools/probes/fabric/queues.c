// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What the program reads from completion and event queues. */
#include "core/polling.h"
#include "core/watch.h"
#include "fabric/fabric.h"

DEFINE_REGISTRY(fabric_cqs, struct cq_record);

#define READS_ON (event_on(fabric, completion) | usdt_dumped)
#define EVENTS_ON event_on(fabric, cm_event)

/* The queue being read. Providers build one way of reading on another. */
static __thread const void *reading;

struct reader {
	const void **current;
	const void *outer;
};

bool in_read(void)
{
	return reading;
}

static struct reader begin_read(const void *queue)
{
	struct reader reader = { &reading, reading };

	*reader.current = queue;
	return reader;
}

/* Returns whether this was the outermost read of that queue. */
static bool end_read(struct reader reader, const void *queue)
{
	*reader.current = reader.outer;
	return reader.outer != queue;
}

static size_t entry_size(enum fi_cq_format format)
{
	switch (format) {
	case FI_CQ_FORMAT_CONTEXT:
		return sizeof(struct fi_cq_entry);
	case FI_CQ_FORMAT_MSG:
		return sizeof(struct fi_cq_msg_entry);
	case FI_CQ_FORMAT_DATA:
		return sizeof(struct fi_cq_data_entry);
	case FI_CQ_FORMAT_TAGGED:
		return sizeof(struct fi_cq_tagged_entry);
	default:
		return 0;
	}
}

static void trace_entries(struct cq_record *known, const char *entries, ssize_t count)
{
	size_t size = entry_size(known->format);

	/* Every format begins with the context, but only its size says where the second lies. */
	if (!size && count > 1) {
		trace(probe, unhooked, .call = "cq_read", .reason = "unspecified CQ format");
		count = 1;
	}

	for (ssize_t i = 0; i < count; i++) {
		/* Each format is the start of the next. */
		const struct fi_cq_tagged_entry *entry = (const void *)(entries + i * size);
		struct fabric_completion event = {
			.cq = known->record.id,
			.layer = known->layer,
			.context = (uintptr_t)entry->op_context,
			.empty_polls = take_count(&known->empty_polls),
		};

		if (size >= sizeof(struct fi_cq_msg_entry)) {
			event.flags = entry->flags;
			if (event.flags & (FI_RECV | FI_REMOTE_WRITE))
				event.length = entry->len;
		}
		if (size == sizeof(*entry) && event.flags & FI_TAGGED && event.flags & FI_RECV)
			event.tag = entry->tag;
		emit_fabric_completion(&event);
	}
}

static ssize_t cq_was_read(struct reader reader, struct fid_cq *cq, const void *entries,
			   size_t wanted, ssize_t result)
{
	struct cq_record *known;

	/* A read of nothing only drives progress. */
	if (!end_read(reader, cq) || !entries || !wanted)
		return result;
	notice_usdt_tools();
	known = registry_find(&fabric_cqs, cq);
	if (known && !known->layer)
		note_poll(result != -FI_EAGAIN);
	if (known && result > 0)
		trace_entries(known, entries, result);
	else if (known && result == -FI_EAGAIN)
		count_up(&known->empty_polls);
	return result;
}

DEFINE_HOOK(ssize_t, cq_read, READS_ON,
	    (struct fid_cq *cq, void *buf, size_t count), (cq, buf, count))
{
	struct reader reader = begin_read(cq);

	return cq_was_read(reader, cq, buf, count, real(cq, buf, count));
}

DEFINE_HOOK(ssize_t, cq_readfrom, READS_ON,
	    (struct fid_cq *cq, void *buf, size_t count, fi_addr_t *from), (cq, buf, count, from))
{
	struct reader reader = begin_read(cq);

	return cq_was_read(reader, cq, buf, count, real(cq, buf, count, from));
}

static struct reader begin_blocking_read(struct fid_cq *cq, int timeout)
{
	if (!reading && timeout)
		trace(probe, polling, .asleep = 1);
	return begin_read(cq);
}

DEFINE_HOOK(ssize_t, cq_sread, READS_ON,
	    (struct fid_cq *cq, void *buf, size_t count, const void *cond, int timeout),
	    (cq, buf, count, cond, timeout))
{
	struct reader reader = begin_blocking_read(cq, timeout);

	return cq_was_read(reader, cq, buf, count, real(cq, buf, count, cond, timeout));
}

DEFINE_HOOK(ssize_t, cq_sreadfrom, READS_ON,
	    (struct fid_cq *cq, void *buf, size_t count, fi_addr_t *from, const void *cond,
	     int timeout),
	    (cq, buf, count, from, cond, timeout))
{
	struct reader reader = begin_blocking_read(cq, timeout);

	return cq_was_read(reader, cq, buf, count, real(cq, buf, count, from, cond, timeout));
}

DEFINE_HOOK(ssize_t, cq_readerr, event_on(fabric, completion_error),
	    (struct fid_cq *cq, struct fi_cq_err_entry *entry, uint64_t flags), (cq, entry, flags))
{
	ssize_t result = real(cq, entry, flags);
	const struct cq_record *known = result > 0 ? registry_find(&fabric_cqs, cq) : NULL;

	if (known && !known->layer && entry->err != FI_ECANCELED && entry->err != FI_ENOMSG)
		watch_mark(error);
	if (known)
		trace(fabric, completion_error, .cq = known->record.id, .layer = known->layer,
		      .context = (uintptr_t)entry->op_context, .flags = entry->flags,
		      .length = entry->len, .tag = entry->tag,
		      .error = entry->err < 0 ? -entry->err : entry->err,
		      .provider_error = entry->prov_errno);
	return result;
}

void watch_cq(struct fid_cq *cq, enum fi_cq_format format, uint8_t layer)
{
	registry_add(&fabric_cqs, cq, &(struct cq_record){ .format = format, .layer = layer });
	hook_close(&cq->fid);
	hook_op(cq_read, cq->ops, read);
	hook_op(cq_readfrom, cq->ops, readfrom);
	hook_op(cq_sread, cq->ops, sread);
	hook_op(cq_sreadfrom, cq->ops, sreadfrom);
	hook_op(cq_readerr, cq->ops, readerr);
}

static void trace_cm_event(struct fid *fid, enum cm_type type, int error, int provider_error)
{
	const struct ep_record *known = registry_search(&fabric_eps, fid);

	if (known && type == CM_CONNECTED)
		trace_connected_addresses((struct fid_ep *)fid, known);
	if (known)
		trace(fabric, cm_event, .ep = known->record.id, .layer = known->layer, .type = type,
		      .error = error < 0 ? -error : error, .provider_error = provider_error);
}

static ssize_t eq_was_read(struct reader reader, struct fid_eq *eq, const uint32_t *event,
			   const struct fi_eq_cm_entry *entry, uint64_t flags, ssize_t result)
{
	if (!end_read(reader, eq) || result < (ssize_t)sizeof(entry->fid) || flags & FI_PEEK ||
	    !event || !entry)
		return result;
	if (*event == FI_CONNECTED)
		trace_cm_event(entry->fid, CM_CONNECTED, 0, 0);
	else if (*event == FI_SHUTDOWN)
		trace_cm_event(entry->fid, CM_SHUTDOWN, 0, 0);
	return result;
}

DEFINE_HOOK(ssize_t, eq_read, EVENTS_ON,
	    (struct fid_eq *eq, uint32_t *event, void *buf, size_t len, uint64_t flags),
	    (eq, event, buf, len, flags))
{
	struct reader reader = begin_read(eq);

	return eq_was_read(reader, eq, event, buf, flags, real(eq, event, buf, len, flags));
}

DEFINE_HOOK(ssize_t, eq_sread, EVENTS_ON,
	    (struct fid_eq *eq, uint32_t *event, void *buf, size_t len, int timeout,
	     uint64_t flags),
	    (eq, event, buf, len, timeout, flags))
{
	struct reader reader = begin_read(eq);

	return eq_was_read(reader, eq, event, buf, flags,
			   real(eq, event, buf, len, timeout, flags));
}

DEFINE_HOOK(ssize_t, eq_readerr, EVENTS_ON,
	    (struct fid_eq *eq, struct fi_eq_err_entry *entry, uint64_t flags), (eq, entry, flags))
{
	ssize_t result = real(eq, entry, flags);

	if (result > 0 && !(flags & FI_PEEK))
		trace_cm_event(entry->fid, CM_ERROR, entry->err, entry->prov_errno);
	return result;
}

void watch_eq(struct fid_eq *eq)
{
	hook_op(eq_read, eq->ops, read);
	hook_op(eq_sread, eq->ops, sread);
	hook_op(eq_readerr, eq->ops, readerr);
}
