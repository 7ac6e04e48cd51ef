/* SPDX-License-Identifier: GPL-2.0 */
/* A run's probe events: see model/probe.h. All of these need the set-up lock. */
#ifndef RDMATRACE_RECORD_TRACEFS_PROBES_H
#define RDMATRACE_RECORD_TRACEFS_PROBES_H

#include "record/tracefs/instance.h"

struct placed_probe;

/* Start from all zeroes, and set the first five. */
struct probes {
	const struct instance *instance;
	const char *peer;		/* a numeric address, or NULL */
	bool completions;		/* of every consumer */
	/* Is given each new event's format, and may refuse it. */
	bool (*accept)(void *context, const char *name, const char *format);
	void *context;

	struct placed_probe *placed;
};

/*
 * Places those that the loaded modules call for, and anew those whose module was replaced.
 * @left_out has a bit for each protocol to skip.
 */
void probes_update(struct probes *probes, u64 left_out);
void probes_free(struct probes *probes);

/* Removes the probes of every run whose instance has gone. */
void probes_clear_stale(const char *tracefs);

/* Differs from its last value after a user of the RDMA core came or went. Needs no lock. */
u64 probes_fingerprint(void);

/* The names of those that are on, for the caller to free; or NULL. Needs no lock. */
char *probes_names(const struct probes *probes);
/* Adds a sentence to *@lacks for each reason that left some out. Needs no lock. */
void probes_explain(const struct probes *probes, char **lacks);

#endif
