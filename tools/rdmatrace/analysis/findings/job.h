/* SPDX-License-Identifier: GPL-2.0 */
/* The findings about a job's ranks. They are written from model/job.h, and keep no state. */
#ifndef RDMATRACE_ANALYSIS_FINDINGS_JOB_H
#define RDMATRACE_ANALYSIS_FINDINGS_JOB_H

#include "analysis/findings/family.h"
#include "model/job.h"

/* How many ranks a finding lists, as evidence and as victims. */
#define RANKS_LISTED	6

struct job_view {
	struct diagnosis *diagnosis;
	const struct job *job;
	const struct rank **ranks;	/* those that were recorded, in order */
	unsigned int count;
};

void finding_name_rank(struct finding *finding, enum role role, const struct rank *rank,
		       double share);
struct finding *waiting_finding(const struct job_view *view, enum cause cause, s64 start_ns,
				s64 end_ns);

/* "was killed by signal 9"; empty unless its recorder saw it end by itself. */
struct rank_name rank_ending(const struct rank *rank);

void report_stragglers(const struct job_view *view);
void report_hangs(const struct job_view *view);
void report_death(const struct job_view *view);
/* Names the first error and the peer that the others point to. Returns that finding, or NULL. */
struct finding *relate_failures(const struct job_view *view);

#endif
