/* SPDX-License-Identifier: GPL-2.0 */
/* The part of a trace that the user asked about. */
#ifndef RDMATRACE_ANALYSIS_FILTER_H
#define RDMATRACE_ANALYSIS_FILTER_H

#include <netinet/in.h>

#include "analysis/findings.h"
#include "lib/clock_time.h"

enum bound_kind {
	BOUND_NONE,
	BOUND_TIMESTAMP,
	BOUND_FROM_START,		/* of the trace */
	BOUND_CLOCK_TIME,		/* until filter_resolve() makes a timestamp of it */
};

struct time_bound {
	enum bound_kind kind;
	s64 ns;
	struct clock_time clock_time;
};

/* Either end of a connection. */
struct peer_filter {
	const char *host;
	unsigned int port;		/* 0 for any */
	bool is_subnet;
	struct in6_addr network;	/* IPv4 is mapped into it */
	unsigned int prefix_bits;	/* as the user gave them */
	/* For a recorded host's name: by number, the connections that it recorded. */
	bool *connections;
	unsigned int connection_count;
};

/* All zeroes lets everything through. */
struct filter {
	struct time_bound since, until;
	struct peer_filter peer;
	unsigned int connection;	/* its number */
	const char *ops;		/* names in any case, with commas between */
	unsigned int pid;		/* of a process or a thread */
};

/* "22.6", "+5s", "14:02:11"; and "HOST[:PORT]", "192.0.2.0/24". False if it is none. */
bool time_bound_parse(struct time_bound *bound, const char *text);
bool peer_filter_parse(struct peer_filter *peer, const char *text);

/* Whether it has a clock time or a host's name, which only the trace can give a meaning. */
bool filter_needs_resolving(const struct filter *filter);
/* Takes that from a session that has been read through. False if it has no wall clock. */
bool filter_resolve(struct filter *filter, const struct session *session);
void filter_free(struct filter *filter);

bool filter_is_set(const struct filter *filter);

/* The stretch of the trace that passes. The session must have times. */
void filter_window(const struct filter *filter, const struct session *session, s64 *start,
		   s64 *end);

/* Whether any of the time from @start to @end passes. */
bool filter_times(const struct filter *filter, const struct session *session, s64 start, s64 end);
/* A request passes if it began at or after @since, and before @until. */
bool filter_request(const struct filter *filter, const struct session *session,
		    const struct request *request);
bool filter_connection(const struct filter *filter, struct connection *connection);

/* Passes unless it lies outside the times or is about other connections. */
bool filter_finding(const struct filter *filter, const struct session *session,
		    const struct finding *finding);

/* The Unix time of a session time, or UNKNOWN. */
s64 wall_time_ns(const struct session *session, s64 time_ns);

#endif
