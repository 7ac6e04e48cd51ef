// SPDX-License-Identifier: GPL-2.0
/*
 * Finds a delay that creeps up. Most of its requests are only a few times their
 * normal, so that few or none count as slow by themselves.
 *
 * A server's history is cut into slices of equal length, and each gets the
 * geometric mean of its requests' times over their normals. A trend is a run of
 * slices that rise one after another, with no single step making most of the
 * rise. For example 1, 2, 4, 5, 7 is a trend, and 1, 1.1, 1.2, 7, 8 is a step.
 */
#include <math.h>

#include "analysis/findings/episode.h"

#define SLICES		12
#define LEAST_SLICES	5
#define LEAST_STEP	1.05
#define MOST_OF_RISE	0.6
/* A request takes part in a trend from this many times its normal. */
#define RAISED		2

struct time_slice {
	struct cohort *first, *last;
	double requests, logs, times;
	double delay_ns, flight_ns;
};

static double times_normal(const struct cohort *cohort, enum place place)
{
	return fmax(1, cohort->ns[place] / cohort->flow->normal.ns[place]);
}

/* Returns how many of @slices have requests. */
static unsigned int cut_slices(struct server_history *server, enum place place,
			       struct time_slice *slices)
{
	s64 start_ns = server->first->start_ns, end_ns = UNKNOWN;
	s64 length_ns = (server->end[-1].start_ns - start_ns) / SLICES + 1;
	struct time_slice *slice = NULL;

	for_each_cohort(cohort, server) {
		if (!cohort->ns[place])
			continue;
		if (cohort->start_ns >= end_ns) {
			slice = slice ? slice + 1 : slices;
			*slice = (struct time_slice){ cohort };
			end_ns = cohort->start_ns - (cohort->start_ns - start_ns) % length_ns +
				 length_ns;
		}
		slice->last = cohort;
		slice->requests += cohort->requests;
		slice->logs += cohort->requests * logf((float)times_normal(cohort, place));
		slice->delay_ns += cohort->requests * cohort->ns[place];
		slice->flight_ns += cohort->requests * cohort->flight_ns;
	}
	for (struct time_slice *each = slices; slice && each <= slice; each++)
		each->times = exp(each->logs / each->requests);
	return slice ? slice - slices + 1 : 0;
}

static bool is_trend(const struct time_slice *first, const struct time_slice *last, double factor)
{
	double rise = last->times - first->times;

	if (last - first + 1 < LEAST_SLICES || 2 * last->times < factor * first->times ||
	    2 * last->delay_ns < last->flight_ns)
		return false;
	while (first < last && first[1].times - first->times <= MOST_OF_RISE * rise)
		first++;
	return first == last;
}

void find_trend(struct server_history *server, enum place place, struct cohort **first,
		struct cohort **last)
{
	struct time_slice slices[SLICES];
	unsigned int count = cut_slices(server, place, slices), from = 0, to = 0;

	for (; from < count; from = ++to) {
		while (to + 1 < count && slices[to + 1].times >= LEAST_STEP * slices[to].times)
			to++;
		if (is_trend(&slices[from], &slices[to], server->baseline->thresholds->slow_factor))
			break;
	}
	if (from == count)
		return;
	for (struct cohort *cohort = slices[from].first; cohort <= slices[to].last; cohort++) {
		if (times_normal(cohort, place) < RAISED)
			continue;
		cohort->pace = cohort->pace >= PACE_SLOW ? cohort->pace : PACE_SLOW;
		*first = *first ?: cohort;
		*last = cohort;
	}
}
