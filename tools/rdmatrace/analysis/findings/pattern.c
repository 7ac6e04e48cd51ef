// SPDX-License-Identifier: GPL-2.0
/* Names the shape in time of something that happened more than once. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "analysis/findings/family.h"

/* Repeats that cover this much of the time from first to last are one stretch. */
#define COVERED		0.8
/* Repeats are periodic from this many, if this share of their spacings is this near a period. */
#define PERIODIC_COUNT	4
#define PERIODIC_SHARE	0.8
#define PERIOD_ERROR	0.15

static int by_value(const void *a, const void *b)
{
	return compare(*(const s64 *)a, *(const s64 *)b);
}

/* UNKNOWN if they have none. */
static s64 period_of(const struct interval *times, unsigned int count)
{
	s64 *spacings = xreallocarray(NULL, count, sizeof(*spacings)), period_ns;
	unsigned int regular = 0;

	for (unsigned int i = 1; i < count; i++)
		spacings[i - 1] = times[i].start_ns - times[i - 1].start_ns;
	qsort(spacings, --count, sizeof(*spacings), by_value);
	period_ns = spacings[count / 2];
	for (unsigned int i = 0; i < count; i++)
		regular += fabs((double)(spacings[i] - period_ns)) < PERIOD_ERROR * (double)period_ns;
	free(spacings);
	return regular >= PERIODIC_SHARE * count ? period_ns : UNKNOWN;
}

enum pattern pattern_of(const struct interval *times, unsigned int count, s64 *period_ns)
{
	s64 covered_ns = 0, until_ns = times->start_ns;

	*period_ns = UNKNOWN;
	if (!known(until_ns))
		return count > 1 ? PATTERN_RECURRING : PATTERN_STRETCH;
	for (unsigned int i = 0; i < count; i++) {
		s64 end_ns = max64(times[i].end_ns, max64(times[i].start_ns, until_ns));

		covered_ns += end_ns - max64(times[i].start_ns, until_ns);
		until_ns = end_ns;
	}
	if ((double)covered_ns >= COVERED * (double)(until_ns - times->start_ns))
		return PATTERN_STRETCH;
	if (count >= PERIODIC_COUNT)
		*period_ns = period_of(times, count);
	return known(*period_ns) ? PATTERN_PERIODIC : PATTERN_RECURRING;
}

struct pattern_text pattern_phrase(const struct finding *finding, unsigned int count)
{
	struct pattern_text phrase = {};

	if (finding->pattern == PATTERN_PERIODIC)
		snprintf(phrase.text, sizeof(phrase.text), "; it happened %u times, every %s", count,
			 format_duration(finding->period_ns).text);
	else if (finding->pattern == PATTERN_RECURRING)
		snprintf(phrase.text, sizeof(phrase.text), "; it happened %u times", count);
	else if (finding->pattern == PATTERN_TREND)
		snprintf(phrase.text, sizeof(phrase.text), "; the delay grew steadily");
	return phrase;
}
