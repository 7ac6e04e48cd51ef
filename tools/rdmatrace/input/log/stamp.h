/* SPDX-License-Identifier: GPL-2.0 */
/* The time and the host that dmesg, journalctl, syslog or a library puts before a message. */
#ifndef RDMATRACE_INPUT_LOG_STAMP_H
#define RDMATRACE_INPUT_LOG_STAMP_H

#include "input/text/chars.h"

/* No uptime is this long. */
#define DATE_MIN	(1000000000 * NSEC_PER_SEC)

/* What one stamp needs to know of those before it. Starts out zeroed. */
struct stamp_reader {
	int year, month;	/* of the last date, for one that has no year */
	s64 hour_key;		/* the last local hour that was converted */
	s64 hour_start;
};

/* Unix time if it is DATE_MIN or more, and else the uptime; or UNKNOWN. */
s64 stamp_time(struct stamp_reader *reader, struct text prefix);

/* Empty if @prefix names none. */
struct text stamp_host(struct text prefix);

#endif
