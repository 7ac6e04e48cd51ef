/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Emitting an event to LTTng and as a USDT probe. */
#ifndef PROBES_TRACE_H
#define PROBES_TRACE_H

#include "core/base.h"
#include "events/events.h"

/* A USDT tool raises an event's semaphore while it is attached. */
#define semaphore(provider, name) rdmatrace_##provider##_##name##_semaphore

#pragma GCC visibility push(hidden)

#define DECLARE_EVENT(provider, name, class)		\
	extern unsigned short semaphore(provider, name);	\
	void emit_##provider##_##name(const struct provider##_##name *event);
ALL_EVENTS(DECLARE_EVENT)

/* Each points to its LTTng tracepoint's switch, or to a zero. */
extern const int *lttng_enabled[NR_EVENTS];

/* The USDT tools attached to *_live events when these were last sent. */
extern unsigned short usdt_dumped;

#pragma GCC visibility pop

/* Nonzero if anyone listens. Join several with |, which needs no branch. */
#define event_on(provider, name) \
	(*lttng_enabled[EVENT_##provider##_##name] | semaphore(provider, name))

/* Takes designated initialisers, which are evaluated only if the event is on. Keeps errno. */
#define trace(provider, name, ...)							\
	do {										\
		if (event_on(provider, name))						\
			emit_##provider##_##name(&(struct provider##_##name){ __VA_ARGS__ });	\
	} while (0)

void dump_for_usdt(unsigned short attached);

/*
 * LTTng tells us when a session starts. A USDT tool does not, so the data path
 * looks. Gates include usdt_dumped, so that it also sees the tool leave.
 */
static inline void notice_usdt_tools(void)
{
	unsigned short attached = semaphore(verbs, qp_live) + semaphore(fabric, ep_live);

	if (unlikely(attached != usdt_dumped))
		dump_for_usdt(attached);
}

#endif
