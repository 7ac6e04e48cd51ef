// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The only part that links to LTTng-UST, which starts threads as it loads.
 * Keeping it apart spares the processes that merely inherit LD_PRELOAD.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>

#include "core/base.h"
#include "lttng/backend.h"
#include "lttng/fields.h"
#include "lttng/versions.h"

#define DECLARE_TRACEPOINT(provider, name, class) \
	extern struct lttng_ust_tracepoint tracepoint_of(provider, name);
ALL_EVENTS(DECLARE_TRACEPOINT)

#define BACKEND_EVENT(provider, name, class) \
	{ &tracepoint_of(provider, name).state, lttng_emit_##provider##_##name },
static const struct backend_event events[] = { ALL_EVENTS(BACKEND_EVENT) };

static void (*on_session_start)(void);
static __thread sigset_t mask_before_fork;

static void before_fork(void)
{
	KEEP_ERRNO();

	lttng_ust_before_fork(&mask_before_fork);
}

static void after_fork_in_parent(void)
{
	KEEP_ERRNO();

	lttng_ust_after_fork_parent(&mask_before_fork);
}

static void after_fork_in_child(void)
{
	KEEP_ERRNO();

	lttng_ust_after_fork_child(&mask_before_fork);
}

static void statedump_started(void *data, void *session)
{
	on_session_start();
}

static void attach(void (*session_started)(void))
{
	/*
	 * Untold of a fork, LTTng gives the child's events the parent's pid. Told
	 * twice, it deadlocks; so leave it to its own wrapper if that is in use.
	 */
	if (!dlopen(FORK_WRAPPER, RTLD_LAZY | RTLD_NOLOAD))
		pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);

	/*
	 * LTTng dumps its own state into each session that starts. Listening to
	 * that lets us describe a process that is hung, and makes no calls.
	 */
	on_session_start = session_started;
	listen_to_statedump((void (*)(void))statedump_started);
}

exported const struct backend rdmatrace_lttng_backend = {
	.version = RDMATRACE_VERSION,
	.nr_events = NR_EVENTS,
	.events = events,
	.attach = attach,
};
