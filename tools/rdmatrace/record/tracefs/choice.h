/* SPDX-License-Identifier: GPL-2.0 */
/* Which of the running kernel's events a recording takes. See model/recording.h. */
#ifndef RDMATRACE_RECORD_TRACEFS_CHOICE_H
#define RDMATRACE_RECORD_TRACEFS_CHOICE_H

#include "model/recording.h"

#define for_each_driver(each) \
	for_each_recording(_recording) \
		for (const struct traced_driver *(each) = _recording->drivers; (each)->name; \
		     (each)++)

bool module_is_live(const char *module);

/* @events is the "events" folder of a tracefs instance. */
enum driver_build driver_build(const char *events, const struct traced_driver *driver);

/* Differs from its last value after a module with events of interest came or went. */
u64 choice_fingerprint(const char *events);

/* @filter is the expression for the kernel, or NULL. */
typedef void choice_fn(void *context, const struct event_choice *event, const char *filter);

/*
 * Calls @chosen for each event of the profile that the kernel has and that is safe.
 * @base has the folder, the profile and the peer. @left_out has a bit for each protocol to skip.
 */
void choose_events(struct event_choice base, u64 left_out, choice_fn *chosen, void *context);

#endif
