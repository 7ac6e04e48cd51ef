/* SPDX-License-Identifier: GPL-2.0 */
/* The part of a trace that the user asked about. */
#ifndef RDMATRACE_ANALYSIS_FILTER_H
#define RDMATRACE_ANALYSIS_FILTER_H

#include "analysis/findings.h"

struct time_bound {
	bool set;
	bool relative;			/* to the start of the trace */
	s64 ns;
};

/* All zeroes lets everything through. */
struct filter {
	struct time_bound since, until;
	struct address peer;		/* either end of a connection; port 0 is any */
	unsigned int connection;	/* its number */
	const char *ops;		/* names in any case, with commas between */
	unsigned int pid;
};

bool filter_is_set(const struct filter *filter);

/* The stretch of the trace that passes. The session must have times. */
void filter_window(const struct filter *filter, const struct session *session, s64 *start,
		   s64 *end);

/* A request passes if it began at or after @since, and before @until. */
bool filter_request(const struct filter *filter, const struct session *session,
		    const struct request *request);
bool filter_connection(const struct filter *filter, struct connection *connection);

/* Passes unless it lies outside the times or is about another connection. */
bool filter_finding(const struct filter *filter, const struct session *session,
		    const struct finding *finding);

#endif
