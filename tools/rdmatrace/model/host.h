/* SPDX-License-Identifier: GPL-2.0 */
/* A host is a machine. Its sources are the files, or the live feed, that came from it. */
#ifndef RDMATRACE_MODEL_HOST_H
#define RDMATRACE_MODEL_HOST_H

#include "input/source.h"

/* What the recorder noted about a host, such as a module's version. */
struct fact {
	struct fact *next;
	const char *name;
	char *value;
};

struct host {
	const char *first_source;	/* its name stands in for the host's */
	unsigned int source_count;
	bool has_time;			/* false if its clock gives only order */
	s64 wall_offset_ns;		/* add to a session time for Unix time; or UNKNOWN */
	struct fact *facts;
};

/* A source, with its place among the hosts and on the session's clock. */
struct placed_source {
	const struct source_info *info;
	struct host *host;
	/* Its clock minus the first source's, in mid-run; UNKNOWN if nothing joins them. */
	s64 clock_offset_ns;
	s64 clock_error_ns;
	double clock_drift_ppm;
	double ticks_per_ns;		/* measured, for CLOCK_TICKS; else 0 */
};

/* The value of one of @host's facts, or NULL. */
const char *host_fact(const struct host *host, const char *name);
/* Sets or replaces a fact. */
void host_set_fact(struct host *host, const char *name, const char *value);
void host_free_facts(struct host *host);

/* Its recorded name, or else that of its first source. */
const char *host_name(const struct host *host);

#endif
