/* SPDX-License-Identifier: GPL-2.0 */
/*
 * State for each thread of each host. Many events are related only by coming
 * next in the same thread, so a handler leaves a note there for the next one.
 */
#ifndef RDMATRACE_PROTOCOL_COMMON_THREAD_H
#define RDMATRACE_PROTOCOL_COMMON_THREAD_H

#include "lib/table.h"
#include "protocol/protocol.h"

/* The first member of a protocol's state for one thread. */
struct thread_entry {
	struct entry entry;
	s64 seen_ns;
};

/* One end of a link between a thread and a request, either of which may go first. */
struct thread_link {
	struct thread_link *other;
};

static inline void thread_unlink(struct thread_link *end)
{
	if (end->other)
		end->other->other = NULL;
	end->other = NULL;
}

static inline void thread_link(struct thread_link *one, struct thread_link *other)
{
	thread_unlink(one);
	thread_unlink(other);
	one->other = other;
	other->other = one;
}

/* The callbacks may be NULL. */
struct thread_type {
	size_t size;
	void (*init)(void *thread);		/* it starts zeroed */
	bool (*is_busy)(const void *thread);	/* then its note is kept, however old */
	void (*release)(void *thread);		/* before it is freed */
};

/* Set @session and @type, and zero the rest. */
struct thread_table {
	struct session *session;
	const struct thread_type *type;
	struct table table;
	struct thread_entry *recent;
	s64 swept_ns;
};

/* The state of @event's thread, new if need be. Valid until the next call. */
void *thread_get(struct thread_table *threads, const struct event *event);
/* The same, but NULL if it has none. */
void *thread_find(struct thread_table *threads, const struct event *event);
/* Call this now and then: no event says that a thread has gone. */
void threads_expire(struct thread_table *threads, s64 now_ns);
/* For after lost events. */
void threads_forget_host(struct thread_table *threads, unsigned int host);
void threads_free(struct thread_table *threads);

#endif
