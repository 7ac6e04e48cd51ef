/* SPDX-License-Identifier: GPL-2.0 */
/* A time as people read it off a clock or a log, with or without its date. */
#ifndef RDMATRACE_LIB_CLOCK_TIME_H
#define RDMATRACE_LIB_CLOCK_TIME_H

#include <time.h>

#include "lib/base.h"

struct clock_time {
	struct tm fields;
	s64 fraction_ns;
	bool has_date, has_zone;	/* without a zone it is local time */
};

/* "[2025-03-01[ T]]14:02[:11[.5]][Z|+0100]". False if it is anything else. */
bool clock_time_parse(struct clock_time *time, const char *text);

/* As Unix time. One without a date gets the first day that is nearest to these two. */
s64 clock_time_ns(const struct clock_time *time, s64 start_ns, s64 end_ns);

#endif
