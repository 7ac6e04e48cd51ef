/* SPDX-License-Identifier: GPL-2.0 */
/* What is normal for each kind of request, and a bounded sample to judge by it. */
#ifndef RDMATRACE_ANALYSIS_FINDINGS_SAMPLE_H
#define RDMATRACE_ANALYSIS_FINDINGS_SAMPLE_H

#include "analysis/findings/family.h"

#define CLASSES_MAX	192

/* Where a request's time went. Those before DELAY_KINDS can each be a finding. */
enum delay {
	DELAY_SERVER,
	DELAY_NETWORK,
	DELAY_REMOTE,
	DELAY_THREADS,
	DELAY_CREDITS,
	DELAY_MRS,
	DELAY_KINDS,
	DELAY_FLIGHT = DELAY_KINDS,	/* all but the client's own stages */
	DELAY_COUNT
};

/* Requests that should take about as long as each other. */
struct class {
	enum protocol_id protocol;
	enum side sides;
	const char *op;
	unsigned int size;		/* a power of four */
	bool reads;			/* the server fetches its data: two round trips */
	s64 bytes;			/* the most that one carried */
	struct histogram delays[DELAY_COUNT];
};

struct sample {
	s64 start_ns, end_ns;
	float delays[DELAY_COUNT];	/* negative where the trace cannot show it */
	float priority;
	u32 tag;
	u32 class;
	u64 salt;
	struct connection *connection;
};

struct samples {
	struct class classes[CLASSES_MAX];
	unsigned int class_count;
	struct sample *kept;			/* a heap, the least priority first */
	unsigned int count;
	float cutoff;				/* the highest priority left out */
};

static inline double sample_span(const struct sample *sample)
{
	return (double)(sample->end_ns - sample->start_ns + 1);
}

/* How many requests @sample stands for. */
double sample_weight(const struct samples *samples, const struct sample *sample);

void slowness_report(void *state, struct diagnosis *diagnosis);

#endif
