/* SPDX-License-Identifier: GPL-2.0 */
/* A stretch of time in which one kind of delay held requests up. */
#ifndef RDMATRACE_ANALYSIS_FINDINGS_SLOW_H
#define RDMATRACE_ANALYSIS_FINDINGS_SLOW_H

#include "analysis/findings/sample.h"

/* Below this many times its normal a request is healthy, and speaks against a stretch. */
#define HEALTHY_FACTOR		3
#define STRETCHES_MAX		16
#define STEPS_PER_DOUBLING	4
#define STEPS			96

enum verdict { UNCLEAR, HEALTHY, SLOW, SLOW_ABSOLUTELY };

/* What to expect of one class of requests. */
struct norm {
	double delay_ns, best_delay_ns, flight_ns, best_flight_ns;
	double limit_ns;		/* of which: */
	double transfer_ns;
	u64 requests;
};

/* How many requests took how many times their normal, in logarithmic steps. */
struct spread {
	double requests[STEPS];
};

struct stretch {
	enum delay delay;
	enum severity severity;
	s64 start_ns, end_ns;
	double slow;			/* requests */
	double busy_ns;			/* while at least one of them was running */
	/* Means over the slow requests. */
	double delay_ns, normal_ns, latency_ns, flight_ns, normal_flight_ns, best_flight_ns;
	double absolute;		/* the share that is slow only by the absolute rule */
	double executing;		/* requests that the server was running at once */
	bool recovered;
	const struct sample *worst;
	struct scope scope, active;
};

/* For one delay, in one protocol's samples. */
struct search {
	struct diagnosis *diagnosis;
	const struct samples *all;
	enum delay delay;
	struct norm norms[CLASSES_MAX];
	double floor_ns;		/* a shorter delay is not slow, for now */
	bool digging;			/* inside a stretch that looked like jitter */
	struct spread spread;
	const struct sample **samples;	/* by start */
	unsigned int count;
	struct stretch found[STRETCHES_MAX + 1];
	unsigned int found_count;
};

static inline double weight_of(const struct search *search, const struct sample *sample)
{
	return sample_weight(search->all, sample);
}

static inline bool in_scope(const struct scope *scope, const struct sample *sample)
{
	return !sample->connection || scope_has(scope, connection_resolve(sample->connection));
}

void set_norms(struct search *search);
enum verdict judge(const struct search *search, const struct sample *sample);

void measure_spread(struct search *search);
/* @stretch is made of the samples from @first to @last. Also fills in its company. */
bool stretch_is_harmless(const struct search *search, struct stretch *stretch, unsigned int first,
			 unsigned int last);

/* The absolute limit for @delay, before any allowance for size. */
s64 absolute_limit(const struct thresholds *thresholds, enum delay delay);

void stretch_report(struct diagnosis *diagnosis, const struct stretch *stretch);

#endif
