/* SPDX-License-Identifier: GPL-2.0 */
/* Requests summed up by operation, connection, a chosen key and time. */
#ifndef RDMATRACE_ANALYSIS_STATISTICS_H
#define RDMATRACE_ANALYSIS_STATISTICS_H

#include "analysis/histogram.h"
#include "analysis/who.h"
#include "lib/hash.h"

/* Past these, new names share one row. */
#define OPERATIONS_MAX	256
#define GROUPS_MAX	2048
#define OTHERS_NAME	"(other)"

#define INTERVALS_MAX	16384

struct tally {
	u64 completed, pending, errors, retransmits, both_sides;
	s64 bytes;			/* of completed requests; UNKNOWN if none says */
	struct histogram latency;	/* of completed requests that have one */
	s64 stage_sum_ns[STAGE_COUNT];
};

/* One row of a table. Tables are lists, linked by @hh.next. */
struct group {
	/* Each table uses its own part of this. All zero is "unknown". */
	struct group_key {
		const char *name;
		struct connection *connection;
		s64 number;		/* a protocol, or an interval's start */
	} key;
	struct tally tally;
	struct histogram *stages;	/* operations alone have these */
	UT_hash_handle hh;
};

/* Start from all zeroes, and set any of the first four. */
struct statistics {
	enum group_by by;
	s64 interval_ns;		/* doubles when the intervals outgrow their limits */
	unsigned int intervals_max;	/* 0 for INTERVALS_MAX */
	bool without_connections;

	struct tally total;
	struct group *operations;	/* .name and .number; by protocol, then the busiest */
	struct group *connections;	/* .connection; the busiest first */
	struct group *groups;		/* .name or .connection, as @by says; the same */
	struct group *intervals;	/* .number; those in which a request began, in order */
	size_t interval_buckets;
};

void statistics_add(struct statistics *statistics, const struct request *request);
/* Call this before reading the tables. More requests may be added after it. */
void statistics_settle(struct statistics *statistics);
/* Frees the tables, and keeps the settings. */
void statistics_clear(struct statistics *statistics);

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

#define for_each_group(each, table) \
	for (const struct group *(each) = (table); (each); (each) = (each)->hh.next)

#endif
