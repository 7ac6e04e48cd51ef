// SPDX-License-Identifier: GPL-2.0
/*
 * A call arrives after it is sent, and so does its reply, so each request
 * bounds the difference of two clocks from both sides. The answer is the line
 * that runs through the middle of the widest corridor left by all the bounds.
 * A few bounds may come from unrelated requests that share a key; medians find
 * those first.
 */
#include <math.h>
#include <stdlib.h>

#include "protocol/clock_fit.h"

/* Crystals differ by far less, but a measured tick rate may be this far off. */
#define DRIFT_MAX	0.02
#define SEARCH_STEPS	100
#define OUTLIER_SPREADS	8

struct corridor {
	double low, high;
};

static int by_value(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

static int by_time(const void *a, const void *b)
{
	const struct clock_bound *left = a, *right = b;

	return compare(left->time_ns, right->time_ns);
}

double median(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), by_value);
	return values[count / 2];
}

static double middle(const struct clock_bound *bound, double drift)
{
	return ((double)bound->low_ns + (double)bound->high_ns) / 2 -
	       drift * (double)bound->time_ns;
}

static double rough_drift(const struct clock_bound *bounds, size_t count, double *scratch)
{
	size_t half = count / 2, slopes = 0;

	for (size_t i = 0; i < half; i++) {
		const struct clock_bound *a = &bounds[i], *b = &bounds[i + half];

		if (b->time_ns > a->time_ns)
			scratch[slopes++] = (middle(b, 0) - middle(a, 0)) /
					    (double)(b->time_ns - a->time_ns);
	}
	return slopes ? fmax(-DRIFT_MAX, fmin(DRIFT_MAX, median(scratch, slopes))) : 0;
}

static size_t drop_outliers(struct clock_bound *bounds, size_t count)
{
	double *scratch = xreallocarray(NULL, count, sizeof(*scratch));
	double drift = rough_drift(bounds, count, scratch);
	double centre, spread;
	size_t kept = 0;

	for (size_t i = 0; i < count; i++)
		scratch[i] = middle(&bounds[i], drift);
	centre = median(scratch, count);
	for (size_t i = 0; i < count; i++)
		scratch[i] = fabs(middle(&bounds[i], drift) - centre);
	spread = median(scratch, count);
	free(scratch);

	for (size_t i = 0; i < count; i++) {
		double reach = (double)(bounds[i].high_ns - bounds[i].low_ns) / 2;

		if (fabs(middle(&bounds[i], drift) - centre) <= reach + OUTLIER_SPREADS * spread)
			bounds[kept++] = bounds[i];
	}
	return kept;
}

static struct corridor corridor_at(const struct clock_bound *bounds, size_t count, double drift)
{
	struct corridor corridor = { -INFINITY, INFINITY };

	for (size_t i = 0; i < count; i++) {
		double shift = drift * (double)bounds[i].time_ns;

		corridor.low = fmax(corridor.low, (double)bounds[i].low_ns - shift);
		corridor.high = fmin(corridor.high, (double)bounds[i].high_ns - shift);
	}
	return corridor;
}

static double width_at(const struct clock_bound *bounds, size_t count, double drift)
{
	struct corridor corridor = corridor_at(bounds, count, drift);

	return corridor.high - corridor.low;
}

static double best_drift(const struct clock_bound *bounds, size_t count)
{
	double low = -DRIFT_MAX, high = DRIFT_MAX, drift;

	/* The width is concave in the drift, so a ternary search finds its peak. */
	for (int step = 0; step < SEARCH_STEPS; step++) {
		double third = (high - low) / 3;

		if (width_at(bounds, count, low + third) < width_at(bounds, count, high - third))
			low += third;
		else
			high -= third;
	}
	drift = (low + high) / 2;
	/* Claim a drift only where it explains the bounds much better than none. */
	return width_at(bounds, count, 0) >= fabs(width_at(bounds, count, drift)) / 2 ? 0 : drift;
}

struct clock_fit clock_fit(struct clock_bound *bounds, size_t count)
{
	struct corridor corridor;
	struct clock_fit fit;
	s64 base;

	/* Work with small numbers: a double cannot hold a Unix time in ns. */
	qsort(bounds, count, sizeof(*bounds), by_time);
	fit.pivot_ns = bounds[count / 2].time_ns;
	base = bounds[count / 2].low_ns;
	for (size_t i = 0; i < count; i++) {
		bounds[i].time_ns -= fit.pivot_ns;
		bounds[i].low_ns -= base;
		bounds[i].high_ns -= base;
	}

	count = drop_outliers(bounds, count);
	fit.drift = best_drift(bounds, count);
	corridor = corridor_at(bounds, count, fit.drift);
	fit.offset_ns = base + llround((corridor.low + corridor.high) / 2);
	fit.error_ns = (s64)ceil(fabs(corridor.high - corridor.low) / 2);
	return fit;
}
