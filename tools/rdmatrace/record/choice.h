/* SPDX-License-Identifier: GPL-2.0 */
/* Which of the running kernel's events a recording takes. */
#ifndef RDMATRACE_RECORD_CHOICE_H
#define RDMATRACE_RECORD_CHOICE_H

#include "input/source.h"

enum driver {
	DRIVER_NFS,
	DRIVER_RNBD_CLIENT,
	DRIVER_RNBD_SERVER,
	DRIVER_COUNT
};

enum driver_build {
	BUILD_ABSENT,
	BUILD_STOCK,
	BUILD_INSTRUMENTED,
};

/* @events is the "events" folder of a tracefs instance. */
enum driver_build driver_build(const char *events, enum driver driver);
const char *driver_name(enum driver driver);

/* Differs from its last value after a module with events of interest came or went. */
u64 choice_fingerprint(const char *events);

typedef void choice_fn(void *context, const char *system, const char *name);

/* Calls @chosen for each event of the profile that the kernel has and that is safe. */
void choose_events(const char *events, const struct event_table *table, bool full,
		   choice_fn *chosen, void *context);

#endif
