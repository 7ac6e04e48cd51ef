/* SPDX-License-Identifier: GPL-2.0 */
/* A tracefs instance that lasts no longer than its owner, give or take one run. */
#ifndef RDMATRACE_RECORD_TRACEFS_INSTANCE_H
#define RDMATRACE_RECORD_TRACEFS_INSTANCE_H

#include "lib/base.h"

struct instance {
	const char *tracefs;		/* where that is mounted */
	char *path;
	int owner_fd;
	int free_fd;
	bool notes_names;		/* of processes, in saved_cmdlines */
};

bool lockdown_forbids_tracing(void);
/* Where tracefs is mounted, or NULL. */
const char *find_tracefs(void);
/* Dies, saying what to do, unless this process may use tracefs. */
const char *require_tracefs(void);

/* Keeps recorders from setting up or cleaning up at once. It nests, so that die() can clean up. */
void lock_setup(const char *tracefs);
void unlock_setup(void);

/* Removes the instances of recorders that were killed. Needs the set-up lock. */
void instances_clear_stale(const char *tracefs);

/* An instance with tracing off. Both need the set-up lock. */
void instance_create(struct instance *instance, const char *tracefs);
void instance_remove(struct instance *instance);

/* False with errno set. */
bool instance_set_tracing(const struct instance *instance, bool on);

/* Sets the clock and options that the readers count on, and each CPU's buffer. */
void instance_configure(struct instance *instance, s64 buffer_bytes);

/*
 * Keeps the kernel from noting process names, which costs as much as five events a
 * request, if that disturbs no one. Needs the set-up lock, as enabling events does.
 */
void instance_forgo_names(struct instance *instance);

#endif
