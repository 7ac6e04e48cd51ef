/* SPDX-License-Identifier: GPL-2.0 */
/* The recorder's measurements over time, for charts, in bounded memory. */
#ifndef RDMATRACE_ANALYSIS_SERIES_H
#define RDMATRACE_ANALYSIS_SERIES_H

#include "lib/table.h"
#include "model/model.h"

#define SERIES_MAX		2048
/* Past this, neighbouring points are joined. */
#define SERIES_POINTS_MAX	512

/* What was measured of one thing. */
struct series {
	struct entry entry;
	struct measurement total;	/* over all its points */
	struct series_point {
		s64 since_ns, time_ns;
		s64 value;
	} *points;
	unsigned int count;
	unsigned int joined, in_last;	/* measurements in a full point, and in the last */
};

/* Start from all zeroes. */
struct series_set {
	struct table all;		/* in order of appearance */
	u64 left_out;			/* measurements of things past SERIES_MAX */
};

void series_add(struct series_set *set, const struct measurement *measurement);
void series_clear(struct series_set *set);

/* Whether its values are states, and not amounts that add up. */
bool series_is_state(const struct series *series);
/* A state as it is, a pressure as a percentage, a delay in ms, and a count per second. */
double series_level(const struct series *series, const struct series_point *point);
const char *series_unit(const struct series *series);
/* "packet_seq_err", "CPU pressure" */
const char *series_quantity(const struct series *series);

#endif
