/* SPDX-License-Identifier: GPL-2.0 */
/* What changed between two runs, and whether chance could explain it. */
#ifndef RDMATRACE_ANALYSIS_DIFFERENCE_H
#define RDMATRACE_ANALYSIS_DIFFERENCE_H

#include "analysis/summary.h"

/* A change needs this many requests on each side, this p-value and this size. */
#define SAMPLES_MIN	5
#define P_VALUE_MAX	0.001
#define CHANGE_MIN	0.10
/* To count for the run as a whole, it must also be this part of all its latency. */
#define WEIGHT_MIN	0.05

enum change {
	CHANGE_NOISE,
	CHANGE_SLOWER,
	CHANGE_FASTER,
	CHANGE_TOO_FEW,
	CHANGE_ONLY_BEFORE,
	CHANGE_ONLY_AFTER,
};

struct latency_figures {
	u64 count;
	s64 mean_ns, p50_ns, p99_ns, max_ns;
};

struct comparison {
	struct latency_figures before, after;
	enum change change;
	bool by_median;			/* the means are within noise, but the medians are not */
	s64 delta_ns;			/* of the mean, or the median; or UNKNOWN */
	double p_value;			/* NAN if untested */
};

struct operation_change {
	const struct group *before, *after;	/* one may be NULL */
	struct comparison latency;
	/* A request without a stage counts as 0 in it, so the means add up. */
	struct comparison stages[STAGE_COUNT];
	enum stage leading_stage;	/* STAGE_COUNT if none explains the change */
};

/* The rows of --by that have one name in the two runs. */
struct group_change {
	char *name;			/* empty if it is unknown */
	struct tally before, after;
	struct comparison latency;
	s64 lost_ns;			/* by its requests after, against its mean before */
};

struct difference {
	const struct summary *before, *after;
	struct operation_change *operations;	/* the change that cost or saved most first */
	unsigned int count;
	enum change change;		/* the first operation's, if it has weight enough */
	struct group_change *groups;	/* the one that lost the most first */
	unsigned int group_count;
};

struct comparison compare_histograms(const struct histogram *before, const struct histogram *after);

/* Both summaries must be settled, and outlast @difference. */
void difference_compute(struct difference *difference, const struct summary *before,
			const struct summary *after);
void difference_clear(struct difference *difference);

const char *change_name(enum change change);

static inline bool is_real_change(enum change change)
{
	return change == CHANGE_SLOWER || change == CHANGE_FASTER;
}

static inline bool was_tested(const struct comparison *comparison)
{
	return is_real_change(comparison->change) || comparison->change == CHANGE_NOISE;
}

static inline bool was_seen(const struct comparison *comparison)
{
	return comparison->before.count || comparison->after.count;
}

#endif
