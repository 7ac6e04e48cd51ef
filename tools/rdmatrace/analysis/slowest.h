/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps copies of the requests that took longest, without their events. */
#ifndef RDMATRACE_ANALYSIS_SLOWEST_H
#define RDMATRACE_ANALYSIS_SLOWEST_H

#include "model/model.h"

/* Start from all zeroes, and set @limit. */
struct slowest {
	unsigned int limit;
	unsigned int count, room;
	struct request *requests;
	s64 floor_ns;			/* one no slower than this has no chance */
};

/* Its latency, or how long a pending one has waited. May be UNKNOWN. */
s64 request_duration(const struct request *request);

void slowest_add(struct slowest *slowest, const struct request *request);
/* Leaves at most @limit requests, the slowest first. More may be added after it. */
void slowest_settle(struct slowest *slowest);
void slowest_clear(struct slowest *slowest);

#endif
