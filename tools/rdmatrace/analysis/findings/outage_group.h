/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RDMATRACE_ANALYSIS_FINDINGS_OUTAGE_GROUP_H
#define RDMATRACE_ANALYSIS_FINDINGS_OUTAGE_GROUP_H

#include "analysis/findings/outage.h"

/* One or more outages. Its strings are theirs. */
struct incident {
	struct outage outage;
	const struct outage *origin, *last;	/* on its first connection */
	struct scope scope;
	unsigned int idle;		/* of them, those that are down and have not been missed */
	bool storm;
	bool absorbed;			/* by another incident */
};

struct incidents {
	struct observer observer;
	struct diagnosis *diagnosis;
	struct incident *all;
	unsigned int count;
};

/* The mark that explains the loss; MARK_KINDS if none does. */
enum mark_kind leading_mark(const struct outage *outage);
enum cause cause_of(const struct outage *outage);
/* Failed work requests are alike, whatever their status. */
bool same_cause(const struct outage *a, const struct outage *b);
/* Whether a connect is under way, or has been rejected or has failed. */
bool has_attempts(const struct outage *outage);
/* Makes one incident of each run of losses that come too close on one connection. */
void group_storms(struct incidents *incidents);
/* Connections that are down at one time for one cause are one incident. */
void group_simultaneous(struct incidents *incidents);

#endif
