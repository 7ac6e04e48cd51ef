/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What LTTng-UST 2.13 renamed without keeping the old name. */
#ifndef PROBES_LTTNG_VERSIONS_H
#define PROBES_LTTNG_VERSIONS_H

#include <lttng/tracepoint.h>
#include <lttng/ust-version.h>

#if LTTNG_UST_MAJOR_VERSION == 2 && LTTNG_UST_MINOR_VERSION < 13

#include <lttng/ust.h>

#define FORK_WRAPPER			"liblttng-ust-fork.so.0"
#define tracepoint_of(provider, name)	__tracepoint_rdmatrace_##provider##___##name
#define lttng_ust_before_fork		ust_before_fork
#define lttng_ust_after_fork_parent	ust_after_fork_parent
#define lttng_ust_after_fork_child	ust_after_fork_child

static inline void listen_to_statedump(void (*started)(void))
{
	__tracepoint_probe_register("lttng_ust_statedump:start", started, NULL,
				    "struct lttng_session *, session");
}

#else

#include <lttng/ust-fork.h>

#define FORK_WRAPPER			"liblttng-ust-fork.so.1"
#define tracepoint_of(provider, name)	lttng_ust_tracepoint_rdmatrace_##provider##___##name

static inline void listen_to_statedump(void (*started)(void))
{
	lttng_ust_tracepoint_provider_register("lttng_ust_statedump", "start", started, NULL,
					       "struct lttng_ust_session *, session");
}

#endif

#endif
