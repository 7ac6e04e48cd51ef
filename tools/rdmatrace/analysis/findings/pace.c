// SPDX-License-Identifier: GPL-2.0
/* Decides whether requests were slow in a place, and which place their time belongs to. */
#include <math.h>
#include <stdlib.h>

#include "analysis/findings/baseline.h"

/* With fewer, a class has no normal. */
#define NORMAL_REQUESTS		3
/* A place is not what made a request slow unless it holds one part in so many of the excess. */
#define LEAST_PART		5
/* A stall is this many times the median time in flight. */
#define STALL_FACTOR		30
/* Stalls are spread over a place if it has one in so many of them. */
#define SPREAD_SHARE		8
/* A disk's queue may be full while it holds this many, for one part in so many of the limit each. */
#define FULL_DISK_REQUESTS	1.5
#define FULL_DISK_SHARE		50

static enum pace pace_in_flight(const struct baseline *baseline, const struct cohort *cohort,
				enum place place)
{
	const struct normal *normal = &cohort->flow->normal;
	double ns = cohort->ns[place], normal_ns = normal->ns[place];
	double excess_ns = cohort->flight_ns - normal->flight_ns;
	double limit_ns = cohort_limit(baseline, cohort, place);

	if (ns >= limit_ns && normal_ns >= limit_ns)
		return cohort->flow->class->requests >= NORMAL_REQUESTS ||
		       ns >= (double)baseline->thresholds->overdue_ns ? PACE_ALWAYS_SLOW :
									PACE_UNCLEAR;
	if (ns < HEALTHY_FACTOR * normal_ns)
		return PACE_HEALTHY;
	/* The wait for a thread follows from the time that the threads take. */
	if (place == PLACE_SERVER)
		excess_ns -= cohort->ns[PLACE_THREADS];
	if (ns * LEAST_PART < excess_ns)
		return PACE_HEALTHY;
	if (ns >= baseline->thresholds->slow_factor * normal_ns &&
	    ns >= HEALTHY_FACTOR * normal->flight_ns)
		return PACE_SLOW;
	return ns >= limit_ns ? PACE_SLOW : PACE_UNCLEAR;
}

enum pace cohort_pace(const struct baseline *baseline, const struct cohort *cohort,
		      enum place place)
{
	double ns = cohort->ns[place], flight_ns = cohort->flight_ns;
	double normal_ns = cohort->flow->normal.flight_ns;
	double factor = baseline->thresholds->slow_factor;
	double limit_ns = (double)baseline->thresholds->slow_queue_ns;
	bool slow;

	/* A wait is normally nothing, so it is held against the request itself. */
	switch (place) {
	case PLACE_THREADS:
		slow = ns > 2 * (flight_ns - ns) ||
		       (ns >= flight_ns / HEALTHY_FACTOR && ns >= fmin(factor * normal_ns, limit_ns));
		break;
	case PLACE_CREDITS:
	case PLACE_SLOTS:
		return ns > 2 * flight_ns ? PACE_SLOW : ns > 0 ? PACE_UNCLEAR : PACE_HEALTHY;
	case PLACE_MRS:
		slow = ns >= fmin(factor * normal_ns, limit_ns);
		break;
	case PLACE_CONNECTING:
	case PLACE_SENDING:
	case PLACE_FINISHING:
	case PLACE_HOST:
		/* Any process waits for a processor now and then. */
		slow = ns >= limit_ns / 2 && ns >= 2 * flight_ns;
		break;
	default:
		return pace_in_flight(baseline, cohort, place);
	}
	if (slow)
		return PACE_SLOW;
	/* Only the first in a queue finds no MR; those behind it wait with no reason given. */
	if (place == PLACE_MRS)
		ns += cohort->ns[PLACE_SENDING];
	return ns < HEALTHY_FACTOR * normal_ns ? PACE_HEALTHY : PACE_UNCLEAR;
}

bool cohort_stalled(const struct baseline *baseline, const struct cohort *cohort, enum place place)
{
	const struct normal *normal = &cohort->flow->normal;
	/* The median of a flow that is mostly slow is no measure of its jitter. */
	double usual_ns = fmin(normal->median_flight_ns, HEALTHY_FACTOR * normal->flight_ns);

	/* Nor is that of one with no healthy request; and if it is very slow, it has few. */
	if (cohort->pace == PACE_ALWAYS_SLOW &&
	    cohort->ns[place] >= baseline->thresholds->slow_factor * cohort_limit(baseline, cohort, place))
		return true;
	return cohort->ns[place] >= fmin(STALL_FACTOR * usual_ns,
					 (double)baseline->thresholds->overdue_ns);
}

double cohort_excess(const struct baseline *baseline, const struct cohort *cohort, enum place place)
{
	if (place >= PLACE_THREADS)
		return cohort->ns[place];
	return fmax(0, cohort->ns[place] - fmin(cohort->flow->normal.ns[place],
						cohort_limit(baseline, cohort, place)));
}

static void move_time(struct cohort *cohort, enum place from, enum place to, double ns)
{
	cohort->ns[from] -= (float)ns;
	cohort->ns[to] += (float)ns;
	cohort->flight_ns += (float)ns * (float)((to < PLACES_IN_FLIGHT) - (from < PLACES_IN_FLIGHT));
}

static double over_normal(const struct cohort *cohort, unsigned int column)
{
	return fmax(0, cohort->ns[column] - cohort->flow->normal.ns[column]);
}

static void move_to_host(struct cohort *cohort)
{
	for (enum place place = 0; place < PLACE_HOST; place++)
		move_time(cohort, place, PLACE_HOST, over_normal(cohort, place));
}

/* The index of the first cohort that starts after @time_ns. */
static size_t first_after(const struct server_history *server, s64 time_ns)
{
	size_t low = 0, high = server->end - server->first;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (server->first[middle].start_ns <= time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* @executed_ns has the time that the server spent on all cohorts before each. */
static bool found_disk_full(const struct server_history *server, const struct cohort *cohort,
			    const double *executed_ns)
{
	s64 from_ns = cohort->start_ns - (s64)cohort->flight_ns;
	s64 until_ns = max64(cohort->start_ns, cohort->end_ns - (s64)cohort->flight_ns);

	return cohort->ns[PLACE_SERVER] * FULL_DISK_SHARE >=
	       cohort_limit(server->baseline, cohort, PLACE_SERVER) &&
	       executed_ns[first_after(server, until_ns)] - executed_ns[first_after(server, from_ns)] >=
	       FULL_DISK_REQUESTS * (double)(until_ns - from_ns);
}

/*
 * A server with no pool of threads submits I/O from the worker that receives
 * it. While that is blocked in a disk's queue, later requests lie in the
 * completion queue, and seem to be still on their way. That can be so while a
 * request is far slower than normal there, or while a disk always has several.
 */
static void blame_blocked_receiver(struct server_history *server)
{
	double *executed_ns = xzalloc((server->end - server->first + 1) * sizeof(*executed_ns));
	s64 blocked_until_ns = UNKNOWN;

	for_each_cohort(cohort, server)
		executed_ns[cohort - server->first + 1] = executed_ns[cohort - server->first] +
							  cohort->line->ns[PLACE_SERVER];
	for_each_cohort(cohort, server) {
		double late_ns = over_normal(cohort, PLACE_NETWORK);

		if (cohort->ns[PLACE_SERVER] >=
		    server->baseline->thresholds->slow_factor * cohort->flow->normal.flight_ns ||
		    found_disk_full(server, cohort, executed_ns))
			blocked_until_ns = max64(blocked_until_ns, cohort->end_ns);
		if (cohort->start_ns < blocked_until_ns &&
		    over_normal(cohort, PART_TO_CLIENT) * LEAST_PART < late_ns)
			move_time(cohort, PLACE_NETWORK, PLACE_SERVER,
				  fmin(late_ns, (double)(blocked_until_ns - cohort->start_ns)));
	}
	free(executed_ns);
}

/* The recorder says when its host did not run it. */
static void blame_stalled_hosts(struct server_history *server)
{
	for_each_cohort(cohort, server) {
		const struct ledger_line *line = cohort->line;
		double excess_ns = (double)line->worst_ns - cohort->flow->normal.flight_ns;
		unsigned int host = line->owner.host;
		s64 stalled_ns = host_stall_time(server->baseline->diagnosis, &host,
						 cohort->class->sides != SIDE_SERVER,
						 line->worst_start_ns,
						 line->worst_start_ns + line->worst_ns);

		if (stalled_ns && 2 * (double)stalled_ns >= excess_ns) {
			cohort->stalled_host = (int)host;
			move_to_host(cohort);
		}
	}
}

static const enum place stall_places[] = {
	PLACE_SENDING, PLACE_FINISHING, PLACE_SERVER, PLACE_NETWORK, PLACE_REMOTE,
};

/* An index in stall_places, or its size. */
static size_t place_of_stall(const struct baseline *baseline, const struct cohort *cohort)
{
	size_t i = 0;

	while (i < ARRAY_SIZE(stall_places) &&
	       !(cohort_stalled(baseline, cohort, stall_places[i]) &&
		 cohort_pace(baseline, cohort, stall_places[i]) == PACE_SLOW))
		i++;
	return i;
}

/* A disk or a link stalls in one place. A host stops a request wherever it happens to be. */
static void blame_scattered_stalls(struct server_history *server)
{
	unsigned int stalls[ARRAY_SIZE(stall_places) + 1] = {}, total, places = 0;

	for_each_cohort(cohort, server)
		stalls[place_of_stall(server->baseline, cohort)]++;
	total = server->end - server->first - stalls[ARRAY_SIZE(stall_places)];
	for (size_t i = 0; i < ARRAY_SIZE(stall_places); i++)
		places += stalls[i] > 1 && stalls[i] * SPREAD_SHARE >= total;
	if (places < 3)
		return;
	for_each_cohort(cohort, server)
		if (place_of_stall(server->baseline, cohort) < ARRAY_SIZE(stall_places))
			move_to_host(cohort);
}

/*
 * A block driver ends a request in its completion handler, and wakes no process.
 * All that it can wait for is its MR's invalidation, behind unacknowledged Sends.
 */
static void blame_invalidations(struct server_history *server)
{
	for_each_cohort(cohort, server)
		if (cohort_pace(server->baseline, cohort, PLACE_FINISHING) == PACE_SLOW)
			move_time(cohort, PLACE_FINISHING,
				  cohort->ns[PLACE_REMOTE] ? PLACE_REMOTE : PLACE_NETWORK,
				  cohort->ns[PLACE_FINISHING]);
}

void reassign_delays(struct server_history *server)
{
	blame_stalled_hosts(server);
	if (!protocol_info(server->protocol)->has_server_threads)
		blame_blocked_receiver(server);
	blame_scattered_stalls(server);
	if (protocol_info(server->protocol)->serves_disks)
		blame_invalidations(server);
}
