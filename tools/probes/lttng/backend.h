/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the probes get from librdmatrace-lttng.so, which they load on demand. */
#ifndef PROBES_LTTNG_BACKEND_H
#define PROBES_LTTNG_BACKEND_H

#include "events/events.h"

#define BACKEND_FILE	"librdmatrace-lttng.so"
#define BACKEND_SYMBOL	"rdmatrace_lttng_backend"

struct backend_event {
	const int *enabled;
	void (*emit)(const void *event);
};

struct backend {
	/* The event structures are no stable ABI, so both must come from one release. */
	const char *version;
	unsigned int nr_events;
	const struct backend_event *events;
	/* Call once. @session_started then runs on LTTng's thread for each new session. */
	void (*attach)(void (*session_started)(void));
};

#endif
