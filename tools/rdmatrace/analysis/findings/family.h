/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The inside of a diagnosis. Each family of findings keeps a bounded record as
 * the session is read, and writes findings from it without changing it.
 */
#ifndef RDMATRACE_ANALYSIS_FINDINGS_FAMILY_H
#define RDMATRACE_ANALYSIS_FINDINGS_FAMILY_H

#include "analysis/findings/blame.h"
#include "analysis/histogram.h"
#include "lib/table.h"
#include "lib/units.h"

/* Like errors that are further apart than this are separate incidents. */
#define QUIET_NS	(60 * NSEC_PER_SEC)
/* A request with more data than this needs a frame that a network of 1500 bytes would drop. */
#define SMALL_BYTES	1400

/* One that failed, or that only its server saw, may show its size by its chunks alone. */
static inline bool is_large(const struct request *request)
{
	if (request->bytes > 0)
		return request->bytes > SMALL_BYTES;
	return request->chunks[CHUNK_READ].bytes > SMALL_BYTES ||
	       (request->outcome != OUTCOME_OK && request->chunks[CHUNK_WRITE].bytes > SMALL_BYTES);
}

/* What an incident did to requests. All zeroes is nothing. */
struct impact {
	u64 requests, failed, pending, resent, ran_twice;
	u64 large_attempts;		/* of those with more than SMALL_BYTES */
	s64 lost_ns, worst_ns;
	struct request_id worst;
	struct blame *victims;
};

struct interval {
	s64 start_ns, end_ns;
};

struct pattern_text {
	char text[80];
};

#define GAPS_MAX	64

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

extern const struct finding_family count_family, outage_family, overdue_family, port_family,
	job_family, reply_family, silence_family, slowness_family, stall_family;

/* What the families share. */
struct diagnosis {
	struct observer observer;
	struct session *session;
	struct thresholds thresholds;

	void **states;
	bool any_completed;
	s64 last_loss_ns;		/* of events */
	struct interval gaps[GAPS_MAX];	/* the last one takes in all that do not fit */
	unsigned int gap_count;

	struct finding *findings;
	unsigned int count;
};

void *family_state(const struct diagnosis *diagnosis, const struct finding_family *family);

/* @protocol is PROTOCOL_COUNT if there is none. */
const char *advice_for(enum finding_kind kind, enum cause cause, enum protocol_id protocol);
const char *advice_for_status(const char *status);

void impact_add(struct impact *impact, const struct request *request, s64 lost_ns);
void impact_merge(struct impact *into, const struct impact *from);
void impact_clear(struct impact *impact);

void scope_add(struct scope *scope, struct connection *connection);
void scope_merge(struct scope *into, const struct scope *from);
bool scopes_meet(const struct scope *a, const struct scope *b);
void scope_clear(struct scope *scope);

/* @times are in order of their start. */
enum pattern pattern_of(const struct interval *times, unsigned int count, s64 *period_ns);
/* "; it happened 10 times, every 2.00 s", or nothing. */
struct pattern_text pattern_phrase(const struct finding *finding, unsigned int count);
struct quantity format_mean(double sum_ns, double count);

/* Valid until the next one is made. */
struct finding *finding_new(struct diagnosis *diagnosis, enum finding_kind kind,
			    enum severity severity, s64 time_ns, s64 end_ns);
void finding_release(struct finding *finding);
void finding_set_cause(struct finding *finding, enum cause cause);
void finding_set_advice(struct finding *finding, const char *advice);
void finding_set_impact(struct finding *finding, const struct diagnosis *diagnosis,
			const struct impact *impact);
/* Names the connection, and says whether it is one of @among or all of them. */
void finding_set_scope(struct finding *finding, const struct scope *scope, unsigned int among);
__printf(3, 4) void finding_note(struct finding *finding, s64 time_ns, const char *format, ...);

/* A blind spot: "the trace has more than 64 hosts". */
void report_over_limit(struct diagnosis *diagnosis, const char *limit);
/* Folds, links and orders the findings. */
void relate_findings(struct diagnosis *diagnosis);
/* Its part for a job: names the ranks, and links what follows from a wait or a death. */
void relate_job_findings(struct diagnosis *diagnosis);

/* Keeps a copy of @text, if it is new and there is room. */
void keep_example(struct evidence *examples, unsigned int room, s64 time_ns, const char *text);

/* How many of @protocol's connections were open at @time_ns. */
unsigned int connections_open(const struct diagnosis *diagnosis, enum protocol_id protocol,
			      s64 time_ns);
/* Whether some CPU's events are missing for any of this time. */
bool meets_gap(const struct diagnosis *diagnosis, s64 start_ns, s64 end_ns);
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

/* What one family answers for the others. */

/* When @connection last completed a request, or UNKNOWN. */
s64 outages_last_answer(const struct diagnosis *diagnosis, const struct connection *connection);
/* A wait that nothing in the trace comes near: about @times its median latency. */
s64 beyond_reason(const struct diagnosis *diagnosis, enum protocol_id protocol, s64 times);
/* In bits a second, among the ports that were up; 0 if none was recorded. */
s64 slowest_link_rate(const struct diagnosis *diagnosis);
/* Whether each host's recorder would have noted a stall. */
bool hosts_were_watched(const struct diagnosis *diagnosis);
/* For how much of this time *@host, @or_server any that is no client, stalled. Sets *@host. */
s64 host_stall_time(const struct diagnosis *diagnosis, unsigned int *host, bool or_server,
		    s64 start_ns, s64 end_ns);
/* Adds the stalls of host @index to @finding's evidence, and its side as the party. */
void note_host_stalls(struct diagnosis *diagnosis, struct finding *finding, unsigned int index);

#endif
