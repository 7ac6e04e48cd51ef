/* SPDX-License-Identifier: GPL-2.0 */
/* Where an event was recorded, in a source that holds the traces of a whole job. */
#ifndef RDMATRACE_INPUT_ORIGIN_H
#define RDMATRACE_INPUT_ORIGIN_H

#include "lib/table.h"

/* One boot of one host, and so one clock. */
struct machine {
	struct entry entry;
	const char *name;	/* interned; or NULL */
	unsigned int index;	/* in order of appearance */
	s64 clock_origin_ns;	/* for the source's use; UNKNOWN at first */
	/* The source takes this off its times. Change it only just before a rewind. */
	s64 ahead_ns;
};

/* What one tracer recorded. Pids are unique only within it. It lasts as long as the source. */
struct trace_origin {
	struct entry entry;
	unsigned int index;
	struct machine *machine;
	s64 rank;		/* from a folder named as "rank3"; or UNKNOWN */
};

/* Those of one source. Start from all zeroes. */
struct trace_origins {
	struct table machines, all;
};

/* Equal arguments give the same one. The ids tell apart hosts of one name, and their tracers. */
struct trace_origin *origin_get(struct trace_origins *origins, const char *host, u64 boot_id,
				u64 tracer_id, s64 rank);
void origins_free(struct trace_origins *origins);

/* The number in the last part of @path that is named as a rank's folder, or UNKNOWN. */
s64 rank_in_path(const char *path);

#endif
