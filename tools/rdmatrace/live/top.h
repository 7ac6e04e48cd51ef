/* SPDX-License-Identifier: GPL-2.0 */
/* Runs "rdmatrace top": from the running kernel to a terminal, a pipe or a metrics file. */
#ifndef RDMATRACE_LIVE_TOP_H
#define RDMATRACE_LIVE_TOP_H

#include "live/bpf/agents.h"
#include "output/top.h"
#include "record/tracefs/tracer.h"

struct top_options {
	struct tracer_options tracer;
	struct thresholds thresholds;
	enum source_choice source;
	enum top_sort sort;
	s64 interval_ns;
	unsigned int count;		/* of updates; 0 for no limit */
	bool screen, batch;
	const char *record;		/* a folder for the recordings of findings, or NULL */
	s64 record_ns;
	const char *metrics;		/* a file, or NULL */
};

/* Returns the exit status. */
int top_run(const struct top_options *options);

#endif
