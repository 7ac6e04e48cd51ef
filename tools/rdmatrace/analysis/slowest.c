// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "analysis/histogram.h"
#include "analysis/slowest.h"

s64 request_duration(const struct request *request)
{
	s64 waited = 0;

	if (request->outcome != OUTCOME_PENDING || !request->span_count)
		return request->latency_ns;
	for (unsigned int i = 0; i < request->span_count; i++) {
		if (!known(request->spans[i].ns))
			return UNKNOWN;
		waited = add_saturating(waited, request->spans[i].ns);
	}
	return waited;
}

static int slowest_first(const void *left, const void *right)
{
	const struct request *a = left, *b = right;
	s64 duration_a = request_duration(a), duration_b = request_duration(b);

	if (duration_a != duration_b)
		return duration_a > duration_b ? -1 : 1;
	return compare(a->start_ns, b->start_ns);
}

void slowest_settle(struct slowest *slowest)
{
	if (!slowest->count)
		return;
	qsort(slowest->requests, slowest->count, sizeof(*slowest->requests), slowest_first);
	if (slowest->count < slowest->limit)
		return;
	slowest->count = slowest->limit;
	slowest->floor_ns = request_duration(&slowest->requests[slowest->count - 1]);
}

/* Gathers up to twice the limit and then drops half, so that sorting is rare. */
void slowest_add(struct slowest *slowest, const struct request *request)
{
	s64 duration = request_duration(request);

	if (!slowest->limit || !known(duration) || request->batch ||
	    (slowest->count >= slowest->limit && duration <= slowest->floor_ns))
		return;
	if (slowest->count / 2 >= slowest->limit)
		slowest_settle(slowest);
	if (slowest->count == slowest->room) {
		slowest->room += slowest->room / 2 + 8;
		slowest->requests = xreallocarray(slowest->requests, slowest->room,
						  sizeof(*slowest->requests));
	}
	slowest->requests[slowest->count] = *request;
	slowest->requests[slowest->count++].events = NULL;
}

void slowest_clear(struct slowest *slowest)
{
	free(slowest->requests);
	*slowest = (struct slowest){ .limit = slowest->limit };
}
