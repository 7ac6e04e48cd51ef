/* SPDX-License-Identifier: GPL-2.0 */
/* Requests summed up by operation, connection, a chosen key and time. */
#ifndef RDMATRACE_ANALYSIS_STATISTICS_H
#define RDMATRACE_ANALYSIS_STATISTICS_H

#include "analysis/histogram.h"
#include "analysis/who.h"
#include "lib/table.h"

/* Past these, new names share one row. Only a damaged trace has so many. */
#define OPERATIONS_MAX	256
#define STATUSES_MAX	1024
/* Past this, the half of the rows of --by that have lost the least become one. */
#define GROUPS_MAX	65536
#define OTHERS_NAME	"(other)"

#define INTERVALS_MAX	16384

struct tally {
	u64 completed, pending, errors, retransmits, both_sides;
	s64 bytes;			/* of completed requests; UNKNOWN if none says */
	struct histogram latency;	/* of completed requests that have one */
	s64 stage_sum_ns[STAGE_COUNT];
};

/* One row of a table. */
struct group {
	struct entry entry;
	struct who key;			/* each table uses its own part of this */
	struct tally tally;
	struct histogram *stages;	/* operations alone have these */
	/* The rows of --by alone have the rest. */
	s64 lost_ns;			/* see analysis/lost_time.h */
	struct table latency_bins;
	const char *process;		/* of its latest request */
};

/* The completed requests of one operation that ended with one status. */
struct status_count {
	struct entry entry;
	const char *status, *op;
	u64 count, failed;
	unsigned int flags;		/* of any of them */
};

/* Start from all zeroes, and set any of the first four. */
struct statistics {
	enum group_by by;
	s64 interval_ns;		/* doubles when the intervals outgrow their limits */
	unsigned int intervals_max;	/* 0 for INTERVALS_MAX */
	bool without_connections;
	bool total_only;		/* the tables stay empty */

	struct tally total;
	struct table operations;	/* .name, and .number: by that protocol, then the busiest */
	struct table connections;	/* .connection */
	struct table groups;		/* as @by says; the one that lost the most time first */
	struct table intervals;		/* .number, their start; those in which a request began */
	struct table statuses;		/* faults before routine answers, then the commonest */
	u64 groups_folded;		/* into OTHERS_NAME */
	struct table request_kinds;
	size_t interval_buckets;
};

void statistics_add(struct statistics *statistics, const struct request *request);
/* Call this before reading the tables. More requests may be added after it. */
void statistics_settle(struct statistics *statistics);
/* Frees the tables, and keeps the settings. */
void statistics_clear(struct statistics *statistics);

/* The intervals alone, doubled in length until they are @least_ns. Clear it after use. */
struct statistics statistics_wider_intervals(const struct statistics *statistics, s64 least_ns);
/* The caller clears @into's histogram. */
void tally_merge(struct tally *into, const struct tally *from);

/* "failed", "try_again", "refused" or "routine" */
const char *status_meaning(const struct status_count *row);

/* NULL if there is none. */
const struct group *statistics_operation(const struct statistics *statistics,
					 enum protocol_id protocol, const char *op);
const struct tally *statistics_connection(const struct statistics *statistics,
					  struct connection *connection);

/* The stage that took the most of these times, or STAGE_COUNT if none took any. */
enum stage longest_stage(const s64 stage_ns[STAGE_COUNT]);

/* When a request counts as having happened: its start, or failing that its end. */
static inline s64 request_time(const struct request *request)
{
	return known(request->start_ns) ? request->start_ns : request->end_ns;
}

static inline const struct group *first_group(const struct table *rows)
{
	return (const struct group *)rows->oldest;
}

#define for_each_group(each, rows) \
	for (const struct group *(each) = first_group(&(rows)); (each); \
	     (each) = (const struct group *)(each)->entry.newer)

#endif
