/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A distribution of durations. The count, sum and extremes are exact, and a
 * percentile is within 0.5%. Only buckets in use take memory. All zeroes is an
 * empty histogram.
 */
#ifndef RDMATRACE_ANALYSIS_HISTOGRAM_H
#define RDMATRACE_ANALYSIS_HISTOGRAM_H

#include "lib/base.h"

struct bucket {
	u64 key : 16;			/* grows with the values in it */
	u64 count : 48;
};

struct histogram {
	u64 count;
	s64 min, max, sum;		/* 0 while it is empty */
	double squares;			/* summed */
	struct bucket *buckets;		/* by rising key */
	unsigned int used, room;
	unsigned int unused_below;	/* the bucket last searched for */
};

void histogram_add(struct histogram *histogram, s64 value, u64 times);
void histogram_merge(struct histogram *into, const struct histogram *from);
void histogram_clear(struct histogram *histogram);

/* The least value that @percent of all do not exceed. UNKNOWN if empty. */
s64 histogram_percentile(const struct histogram *histogram, double percent);
s64 histogram_mean(const struct histogram *histogram);
s64 histogram_max(const struct histogram *histogram);

/* How many values are at most @limit. Exact if @limit has two significant digits. */
u64 histogram_count_to(const struct histogram *histogram, s64 limit);

/* Stops at the ends of the range: a damaged trace can hold any times. */
static inline s64 add_saturating(s64 a, s64 b)
{
	s64 sum;

	if (__builtin_add_overflow(a, b, &sum))
		return b > 0 ? INT64_MAX : -INT64_MAX;
	return sum;
}

/* @amount for each of @times requests. UNKNOWN stays so. */
static inline s64 repeated(s64 amount, u64 times)
{
	s64 total;

	if (known(amount) && __builtin_mul_overflow(amount, times, &total))
		return amount > 0 ? INT64_MAX : -INT64_MAX;
	return known(amount) ? total : UNKNOWN;
}

#endif
