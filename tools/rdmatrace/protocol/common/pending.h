/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Holding, expiry and eviction of what a protocol has yet to hand out.
 *
 * A request, or one host's half of it, moves from list to list: in flight,
 * ended and waiting for late events, and so on. Each list is in order of
 * arrival, so what has waited too long, or must make room, is at its head:
 *
 *	pending_move(&io->pending, &ended, event->time);
 *	...
 *	while ((io = pending_due(&ended, now_ns - WAIT_NS, ENDED_MAX, struct io, pending)))
 *		hand_out(io);		(which takes it off the list)
 */
#ifndef RDMATRACE_PROTOCOL_COMMON_PENDING_H
#define RDMATRACE_PROTOCOL_COMMON_PENDING_H

#include "lib/table.h"
#include "protocol/protocol.h"

/* What each protocol holds of a site, before its results become partial. */
#define IN_FLIGHT_MAX		262144
#define CONNECTIONS_MAX		65536

struct pending {
	struct pending *prev, *next;
	struct pending_list *list;
	s64 since_ns;
};

struct pending_list {
	struct pending *oldest;
	unsigned int count;
};

static inline void pending_remove(struct pending *pending)
{
	if (!pending->list)
		return;
	DL_DELETE(pending->list->oldest, pending);
	pending->list->count--;
	pending->list = NULL;
}

/* Makes @pending the newest of @list, from whichever list it is on. */
static inline void pending_move(struct pending *pending, struct pending_list *list, s64 since_ns)
{
	pending_remove(pending);
	DL_APPEND(list->oldest, pending);
	list->count++;
	pending->list = list;
	pending->since_ns = since_ns;
}

static inline struct pending *pending_newer(const struct pending *pending)
{
	return pending->next;
}

static inline struct pending *pending_older(const struct pending *pending)
{
	return pending == pending->list->oldest ? NULL : pending->prev;
}

static inline struct pending *pending_newest(const struct pending_list *list)
{
	return list->oldest ? list->oldest->prev : NULL;
}

static inline struct pending *pending_first_due(const struct pending_list *list, s64 until_ns,
						unsigned int limit)
{
	struct pending *oldest = list->oldest;

	return oldest && (oldest->since_ns <= until_ns || list->count > limit) ? oldest : NULL;
}

#define pending_oldest(list, type, member)	owner_of((list)->oldest, type, member)

/* The oldest, if it has waited since @until_ns or the list has more than @limit; else NULL. */
#define pending_due(list, until_ns, limit, type, member) \
	owner_of(pending_first_due(list, until_ns, limit), type, member)

/* The body may move or free @object, but no other of the list. */
#define pending_for_each(object, list, member) \
	for_each_owner(object, member, (list)->oldest, pending_newer)
#define pending_for_each_reverse(object, list, member) \
	for_each_owner(object, member, pending_newest(list), pending_older)

/* As table_new(), and at the limit it tells the session that @what are left out. */
static inline void *session_table_new(struct session *session, struct table *table, size_t size,
				      unsigned int limit, const char *what, u64 high, u64 low)
{
	void *object = table_new(table, size, limit, high, low);

	if (!object)
		session_over_limit(session, what, limit);
	return object;
}

#endif
