/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Quantities as people read and type them. The formatters return their text
 * by value, so several fit in one printf(): format_duration(ns).text
 */
#ifndef RDMATRACE_LIB_UNITS_H
#define RDMATRACE_LIB_UNITS_H

#include "lib/base.h"

struct quantity {
	char text[32];
};

/* Each gives "-" for UNKNOWN. */
struct quantity format_duration(s64 ns);	/* "870 us", "10.2 s" */
struct quantity format_timestamp(s64 ns);	/* "12.491302", as a trace prints it */
struct quantity format_bytes(s64 bytes);	/* "64 KiB" */

/* "50ms", "1.5s", "2m"; a bare number is seconds. False if it is none of these. */
bool parse_duration(const char *text, s64 *ns);

static inline const char *plural(u64 count)
{
	return count == 1 ? "" : "s";
}

#endif
