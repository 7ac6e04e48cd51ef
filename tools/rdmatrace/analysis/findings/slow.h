/* SPDX-License-Identifier: GPL-2.0 */
/* A stretch of time in which one kind of delay held requests up. */
#ifndef RDMATRACE_ANALYSIS_FINDINGS_SLOW_H
#define RDMATRACE_ANALYSIS_FINDINGS_SLOW_H

#include "analysis/findings/sample.h"

struct stretch {
	enum delay delay;
	enum severity severity;
	s64 start_ns, end_ns;
	double slow;			/* requests */
	double busy_ns;			/* while at least one of them was running */
	/* Means over the slow requests. */
	double delay_ns, normal_ns, latency_ns, flight_ns, normal_flight_ns, best_flight_ns;
	double absolute;		/* the share that is slow only by the absolute rule */
	double load_ns;			/* the delay that their own queueing would explain */
	double executing;		/* requests that the server was running at once */
	bool recovered;
	const struct sample *worst;
	struct scope scope, active;
};

/* The absolute limit for @delay, before any allowance for size. */
s64 absolute_limit(const struct thresholds *thresholds, enum delay delay);

void stretch_report(struct diagnosis *diagnosis, const struct stretch *stretch);

#endif
