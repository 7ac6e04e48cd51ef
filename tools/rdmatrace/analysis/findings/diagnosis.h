/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The inside of a diagnosis. Each family of findings keeps a bounded record as
 * the session is read, and writes findings from it without changing it.
 */
#ifndef RDMATRACE_ANALYSIS_FINDINGS_DIAGNOSIS_H
#define RDMATRACE_ANALYSIS_FINDINGS_DIAGNOSIS_H

#include "analysis/findings.h"
#include "analysis/histogram.h"
#include "lib/table.h"
#include "lib/units.h"

/* What an incident did to requests. */
struct toll {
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

struct diagnosis {
	struct observer observer;
	struct session *session;
	struct thresholds thresholds;

	struct outages *outages;
	struct samples *samples;
	struct tallies *tallies;
	struct histogram latency[PROTOCOL_COUNT];	/* of requests that were sent once */
	bool any_completed;
	s64 last_loss_ns;		/* of events */
	struct gap gaps[GAPS_MAX];	/* the last one takes in all that do not fit */
	unsigned int gap_count;

	struct finding *findings;
	unsigned int count;
};

void toll_add(struct toll *toll, const struct request *request, s64 age_ns);
void toll_merge(struct toll *into, const struct toll *from);
/* False if it was there already. */
bool scope_add(struct scope *scope, struct connection *connection);
bool scope_has(const struct scope *scope, const struct connection *connection);
void scope_merge(struct scope *into, const struct scope *from);

/* Valid until the next one is made. */
struct finding *finding_new(struct diagnosis *diagnosis, enum finding_kind kind,
			    enum severity severity, s64 time_ns, s64 end_ns);
void finding_set_toll(struct finding *finding, const struct toll *toll);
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
/* A wait that nothing in the trace comes near: about @times its median latency. */
s64 beyond_reason(const struct diagnosis *diagnosis, enum protocol_id protocol, s64 times);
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

/* outage.c and outage_report.c */
struct outages *outages_new(void);
void outages_free(struct outages *outages);
void outages_signal(struct outages *outages, const struct signal *signal);
/* True if an outage held @request up. */
bool outages_request(struct outages *outages, const struct request *request);
/* When @connection last completed a request, or UNKNOWN. */
s64 outages_last_answer(struct outages *outages, const struct connection *connection);
void outages_report(struct diagnosis *diagnosis);

/* sample.c and slow*.c */
struct samples *samples_new(void);
void samples_free(struct samples *samples);
void samples_add(struct samples *samples, const struct request *request);
void slowness_report(struct diagnosis *diagnosis);

/* tally.c */
struct tallies *tallies_new(void);
void tallies_free(struct tallies *tallies);
void tallies_signal(struct diagnosis *diagnosis, const struct signal *signal);
void tallies_request(struct diagnosis *diagnosis, const struct request *request);
void tallies_report(struct diagnosis *diagnosis);

/* overdue.c */
void overdue_report(struct diagnosis *diagnosis);

#endif
