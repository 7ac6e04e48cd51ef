/* SPDX-License-Identifier: GPL-2.0 */
/* A stretch in which a connection was down, or could not be made. */
#ifndef RDMATRACE_ANALYSIS_FINDINGS_OUTAGE_H
#define RDMATRACE_ANALYSIS_FINDINGS_OUTAGE_H

#include "analysis/findings/family.h"

enum mark_kind {
	/* Causes, the one that explains most first. */
	MARK_REMOVED,
	MARK_ERROR,
	MARK_OTHER,
	MARK_PEER_CLOSED,

	MARK_CLIENT_FLUSH,
	MARK_SERVER_FLUSH,
	MARK_LOST,
	MARK_REJECTED,
	MARK_FAILED,
	MARK_KINDS
};

#define MARK_OTHERS	3

/* Repeats of one signal. */
struct mark {
	u64 count;
	s64 first_ns, last_ns;
	enum cause cause;
	enum side side;
	char *detail;			/* of the first that had one */
	struct evidence others[MARK_OTHERS];	/* later details that differ */
};

struct outage {
	struct outage *prev, *next;
	struct outage *earlier;		/* on the same connection */
	struct connection *connection;	/* NULL for a failed accept */
	struct mark marks[MARK_KINDS];
	u64 losses;			/* 0 if the connection was never up */
	s64 start_ns, end_ns;
	s64 last_loss_ns;
	s64 last_answer_ns;		/* before it began */
	bool large_answered;		/* between it and the next */
	s64 connecting_ns;		/* the start of an attempt that has not ended */
	char *connecting_detail;
	bool ended, recovered;
	struct impact impact;
	struct impact held;		/* requests that the server had long been executing */
	s64 held_since_ns;
	unsigned int index;		/* in the list, while a report is written */
};

struct outages {
	struct table histories;
	struct outage *list;		/* by start */
	unsigned int count;
	bool forgetful, overflowed;
	s64 slowest_connect_ns;
};

/* The latest outage of its connection that @request ran into, or NULL. */
struct outage *outage_of(struct outages *outages, const struct request *request);

/*
 * The first outage that began while the server had long been executing @request,
 * which ran into @latest; or NULL. Sets when that execution began.
 */
struct outage *outage_while_held(struct outage *latest, const struct request *request,
				 const struct thresholds *thresholds, s64 *since_ns);
void outage_add_held(struct outage *outage, const struct request *request, s64 since_ns,
		     s64 lost_ns);

void outages_report(void *state, struct diagnosis *diagnosis);

static inline struct outages *outages_of(const struct diagnosis *diagnosis)
{
	return family_state(diagnosis, &outage_family);
}

#endif
