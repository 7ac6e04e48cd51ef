/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The inside of a diagnosis. Each family of findings keeps a bounded record as
 * the session is read, and writes findings from it without changing it.
 */
#ifndef RDMATRACE_ANALYSIS_FINDINGS_FAMILY_H
#define RDMATRACE_ANALYSIS_FINDINGS_FAMILY_H

#include "analysis/findings.h"
#include "analysis/histogram.h"
#include "lib/table.h"
#include "lib/units.h"

/* What an incident did to requests. */
struct impact {
	u64 requests, failed, pending, resent, ran_twice;
	s64 worst_ns;
	struct request_id worst;
};

/* Which connections an incident touched. All zeroes is none. */
struct scope {
	struct connection *first;
	unsigned int count;
	u64 seen[16];			/* by number; beyond 1024 the count is a lower bound */
};

#define GAPS_MAX	64

struct gap {
	s64 since_ns, until_ns;
};

/* Each callback gets the family's state, which starts as zeroes. The first three may be NULL. */
struct finding_family {
	size_t size;
	/* A completed request. True if that accounts for its time: later families skip it. */
	bool (*request)(void *state, struct diagnosis *diagnosis, const struct request *request);
	void (*signal)(void *state, const struct signal *signal);
	void (*measurement)(void *state, const struct measurement *measurement);
	void (*report)(void *state, struct diagnosis *diagnosis);
	void (*clear)(void *state);
};

extern const struct finding_family count_family, outage_family, overdue_family, slowness_family;

/* What the families share. */
struct diagnosis {
	struct observer observer;
	struct session *session;
	struct thresholds thresholds;

	void **states;
	bool any_completed;
	s64 last_loss_ns;		/* of events */
	struct gap gaps[GAPS_MAX];	/* the last one takes in all that do not fit */
	unsigned int gap_count;

	struct finding *findings;
	unsigned int count;
};

/* For the questions that a family answers for the others, such as outage.h's. */
void *family_state(const struct diagnosis *diagnosis, const struct finding_family *family);

/* @protocol is PROTOCOL_COUNT if there is none. */
const char *advice_for(enum finding_kind kind, enum cause cause, enum protocol_id protocol);

void impact_add(struct impact *impact, const struct request *request, s64 age_ns);
void impact_merge(struct impact *into, const struct impact *from);
/* False if it was there already. */
bool scope_add(struct scope *scope, struct connection *connection);
bool scope_has(const struct scope *scope, const struct connection *connection);
void scope_merge(struct scope *into, const struct scope *from);

/* Valid until the next one is made. */
struct finding *finding_new(struct diagnosis *diagnosis, enum finding_kind kind,
			    enum severity severity, s64 time_ns, s64 end_ns);
void finding_set_impact(struct finding *finding, const struct impact *impact);
/* Names the connection, and says whether it is one of @among or all of them. */
void finding_set_scope(struct finding *finding, const struct scope *scope, unsigned int among);
__printf(3, 4) void finding_note(struct finding *finding, s64 time_ns, const char *format, ...);

/* Keeps a copy of @text, if it is new and there is room. */
void keep_example(struct evidence *examples, unsigned int room, s64 time_ns, const char *text);

/* How many of @protocol's connections were open at @time_ns. */
unsigned int connections_open(const struct diagnosis *diagnosis, enum protocol_id protocol,
			      s64 time_ns);
/* Whether some CPU's events are missing at @time_ns. */
bool in_gap(const struct diagnosis *diagnosis, s64 time_ns);
/* How long a pending request has waited, or UNKNOWN. */
s64 request_age(const struct diagnosis *diagnosis, const struct request *request);

/* Whether two stretches of time touch. An unknown bound does not limit one. */
static inline bool overlaps(s64 start_a, s64 end_a, s64 start_b, s64 end_b)
{
	return (!known(end_b) || start_a <= end_b) && (!known(end_a) || start_b <= end_a);
}

static inline s64 elapsed(s64 from_ns, s64 to_ns)
{
	return known(from_ns) && known(to_ns) ? to_ns - from_ns : UNKNOWN;
}

/* When @connection last completed a request, or UNKNOWN. */
s64 outages_last_answer(const struct diagnosis *diagnosis, const struct connection *connection);
/* A wait that nothing in the trace comes near: about @times its median latency. */
s64 beyond_reason(const struct diagnosis *diagnosis, enum protocol_id protocol, s64 times);

#endif
