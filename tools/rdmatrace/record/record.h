/* SPDX-License-Identifier: GPL-2.0 */
/* The three ways to record. Each returns the exit status. */
#ifndef RDMATRACE_RECORD_RECORD_H
#define RDMATRACE_RECORD_RECORD_H

#include "record/flight/trigger.h"
#include "record/tracefs/tracer.h"

struct record_options {
	struct tracer_options tracer;
	const char *output;
	bool force;			/* replace it */
	unsigned int file_version;	/* of trace.dat: 6 or 7 */
	s64 duration_ns;		/* 0 for no limit */
	char **command;			/* or NULL */
	bool verbs, fabric;

	struct trigger_conditions conditions;
	struct flight_limits {
		s64 before_ns, after_ns;
		s64 ring_bytes;
		s64 budget_bytes;
		unsigned int keep;
		unsigned int count;	/* of saves until the end; 0 for no limit */
	} flight;
};

int record_kernel(const struct record_options *options);
int record_flight(const struct record_options *options);
int record_program(const struct record_options *options, bool triggered);

#endif
