/* SPDX-License-Identifier: GPL-2.0 */
/* All that a report is made from. */
#ifndef RDMATRACE_ANALYSIS_SUMMARY_H
#define RDMATRACE_ANALYSIS_SUMMARY_H

#include "analysis/filter.h"
#include "analysis/series.h"
#include "analysis/slowest.h"
#include "analysis/statistics.h"

/* Start from all zeroes; set @session, and the settings of the parts wanted. */
struct summary {
	struct session *session;
	struct filter filter;
	struct statistics statistics;
	struct slowest slowest;		/* of the completed requests */
	struct slowest oldest;		/* of the pending ones that should have ended */
	struct series_set measurements;	/* for those that feed it */
	u64 left_out;			/* requests, by the filter */

	/* The rest is as of the last summary_settle(). */
	struct finding *findings;	/* those that pass the filter */
	unsigned int finding_count;
	unsigned int findings_hidden;	/* warnings and errors that do not */
	bool matches_nothing;		/* the filter, in a trace that has RDMA events */
	bool only_logs;			/* and so @events counts lines */
	bool partial;			/* some file is damaged, or past a limit */
	u64 events, lost_gaps, lost_events, skipped_lines;
};

/* False if the filter leaves @request out. */
bool summary_add(struct summary *summary, const struct request *request);
/* Call before reading @summary; more may be added after. @diagnosis may be NULL. */
void summary_settle(struct summary *summary, struct diagnosis *diagnosis);
void summary_clear(struct summary *summary);

void summary_measure(struct summary *summary, const struct measurement *measurement);

/* Findings of @severity or above. */
unsigned int summary_count_findings(const struct summary *summary, enum severity severity);

/* Whether there is nothing to judge: no RDMA event, and no fault that shows without one. */
bool summary_lacks_rdma(const struct summary *summary);

/* @connection or the first after it that stands for itself and passes the filter. */
struct connection *summary_connection_from(const struct summary *summary,
					   struct connection *connection);

#define for_each_connection(each, summary)						\
	for (struct connection *(each) =						\
		summary_connection_from(summary, session_connections((summary)->session)); \
	     (each); (each) = summary_connection_from(summary, (each)->next))

#endif
