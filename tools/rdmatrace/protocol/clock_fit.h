/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the line that relates two clocks, from bounds on their difference. */
#ifndef RDMATRACE_PROTOCOL_CLOCK_FIT_H
#define RDMATRACE_PROTOCOL_CLOCK_FIT_H

#include "lib/base.h"

/* At @time_ns, the difference was at least @low_ns and at most @high_ns. */
struct clock_bound {
	s64 time_ns;
	s64 low_ns, high_ns;
};

struct clock_fit {
	s64 pivot_ns;
	s64 offset_ns;		/* at @pivot_ns */
	s64 error_ns;
	double drift;
};

/* Reorders and overwrites @bounds. @count is at least 1. */
struct clock_fit clock_fit(struct clock_bound *bounds, size_t count);

/* Sorts @values. */
double median(double *values, size_t count);

#endif
