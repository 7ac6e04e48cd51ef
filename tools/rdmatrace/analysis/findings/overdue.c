// SPDX-License-Identifier: GPL-2.0
/* Requests that are long overdue when the trace ends. */
#include <math.h>
#include <stdio.h>

#include "analysis/findings/family.h"

/* Every trace ends with requests in flight; these keep them from counting. */
#define TIMES_SLOWEST		3
/* On a silent connection, this many typical latencies are enough, however short. */
#define TIMES_TYPICAL		1000
#define GROUPS_MAX		5
#define FAIR_SAMPLE		20
#define LEAST_TIMES_SLOWEST	3
#define MOST_TIMES_SLOWEST	100

/* What the answered requests were like, to hold the others against. */
struct answered {
	struct histogram latency[PROTOCOL_COUNT];
	u64 by_chunks[1 << CHUNK_KINDS];
	s64 last_start_ns[2];		/* of a small one, and of a large one */
};

/* Overdue requests of one operation and kind of chunks. */
struct overdue_group {
	const char *op, *chunks;
	enum stage stage;
	u64 count;
	s64 first_ns;
};

struct overdue {
	struct impact impact;
	struct scope scope;
	s64 first_ns;
	u64 large_on_wire;
	bool ends_recorded;		/* for any of them */
	u64 in_stage[STAGE_COUNT];
	struct overdue_group groups[GROUPS_MAX];
	unsigned int group_count;
};

struct overdue_scan {
	struct observer observer;
	struct diagnosis *diagnosis;
	const struct answered *answered;
	s64 typical_ns[PROTOCOL_COUNT];
	struct overdue overdue[PROTOCOL_COUNT];
};

static bool shows_chunks(const struct request *request)
{
	return protocol_info(request->protocol)->has_chunks &&
	       !(request->flags & REQUEST_CHUNKS_UNSEEN);
}

static bool take_request(void *state, struct diagnosis *diagnosis, const struct request *request)
{
	struct answered *answered = state;

	if (request->outcome != OUTCOME_OK || request->attempts > 1 ||
	    !known(request->latency_ns) ||
	    request->flags & (REQUEST_OPEN_ENDED | REQUEST_FAILED_OVER))
		return false;
	histogram_add(&answered->latency[request->protocol], request->latency_ns,
		      request_weight(request));
	if (shows_chunks(request))
		answered->by_chunks[chunk_kinds(request->chunks)] += request_weight(request);
	answered->last_start_ns[is_large(request)] = request->start_ns;
	return false;
}

static void clear(void *state)
{
	struct answered *answered = state;

	for (unsigned int protocol = 0; protocol < PROTOCOL_COUNT; protocol++)
		histogram_clear(&answered->latency[protocol]);
}

s64 beyond_reason(const struct diagnosis *diagnosis, enum protocol_id protocol, s64 times)
{
	const struct answered *answered = family_state(diagnosis, &overdue_family);
	const struct histogram *latency = &answered->latency[protocol];
	double slowest_ns = (double)latency->max;
	double limit_ns = (double)histogram_percentile(latency, 50) * (double)times;

	if (latency->count < FAIR_SAMPLE)
		return INT64_MAX;
	return (s64)fmin(1e18, fmin(fmax(limit_ns, LEAST_TIMES_SLOWEST * slowest_ns),
				    MOST_TIMES_SLOWEST * slowest_ns));
}

static bool is_overdue(struct overdue_scan *scan, const struct request *request, s64 age_ns)
{
	struct diagnosis *diagnosis = scan->diagnosis;
	s64 typical_ns = scan->typical_ns[request->protocol];
	s64 last_answer_ns;

	/* One that is told to try again has had its answers. */
	if (!known(age_ns) || request->backoff_ns > 0 ||
	    request->flags & (REQUEST_OPEN_ENDED | REQUEST_UPPER_BOUND))
		return false;
	if (age_ns / TIMES_SLOWEST < scan->answered->latency[request->protocol].max &&
	    age_ns / TIMES_TYPICAL < typical_ns)
		return false;
	if (age_ns >= diagnosis->thresholds.overdue_ns)
		return true;
	if (!request->connection ||
	    age_ns < beyond_reason(diagnosis, request->protocol, TIMES_TYPICAL))
		return false;
	last_answer_ns = outages_last_answer(diagnosis, request->connection);
	return last_answer_ns < request->start_ns + age_ns / 2;
}

static void add_to_group(struct overdue *overdue, const struct request *request, enum stage stage)
{
	const char *chunks = shows_chunks(request) && request->attempts ?
			     chunks_phrase(chunk_kinds(request->chunks)) : NULL;
	struct overdue_group *group = overdue->groups;

	while (group < overdue->groups + overdue->group_count &&
	       (strcmp(group->op, request->op) != 0 || group->chunks != chunks ||
		group->stage != stage))
		group++;
	if (group == overdue->groups + GROUPS_MAX)
		return;
	if (!group->count++) {
		*group = (struct overdue_group){ request->op, chunks, stage, 1, UNKNOWN };
		overdue->group_count++;
	}
	group->first_ns = min_known(group->first_ns, request->start_ns);
}

static void consider(struct observer *observer, const struct request *request)
{
	struct overdue_scan *scan = container_of(observer, struct overdue_scan, observer);
	struct overdue *overdue = &scan->overdue[request->protocol];
	s64 age_ns = request_age(scan->diagnosis, request);
	enum stage stage = request->span_count ? request->spans[request->span_count - 1].stage :
						 STAGE_UNKNOWN;

	if (!is_overdue(scan, request, age_ns))
		return;
	overdue->first_ns = overdue->impact.requests ? min64(overdue->first_ns, request->start_ns) :
						     request->start_ns;
	impact_add(&overdue->impact, request, age_ns);
	scope_add(&overdue->scope, request->connection);
	overdue->in_stage[stage]++;
	overdue->ends_recorded |= !(request->flags & REQUEST_END_UNRECORDED);
	overdue->large_on_wire += is_large(request) &&
				  (stage == STAGE_TO_SERVER || stage == STAGE_RDMA_READ ||
				   stage == STAGE_TO_CLIENT || stage == STAGE_NETWORK);
	add_to_group(overdue, request, stage);
}

static const char *waiting_place(enum stage stage)
{
	switch (stage) {
	case STAGE_CLIENT_QUEUE:
		return "never sent";
	case STAGE_SERVER_QUEUE:
		return "waiting for a server thread";
	case STAGE_RDMA_READ:
		return "waiting for the server's RDMA Read";
	case STAGE_SERVER_EXECUTE:
		return "still running on the server";
	case STAGE_TO_CLIENT:
		return "answered, but the reply never came";
	case STAGE_CLIENT_FINISH:
		return "answered, but not finished by the client";
	default:
		return "sent, with no reply";
	}
}

static const char *next_step(const struct overdue *overdue)
{
	const struct connection *connection = connection_resolve(overdue->scope.first);

	if (connection && connection->state != CONNECTION_UP)
		return "bring the connection back: they wait for it";
	if (overdue->in_stage[STAGE_SERVER_EXECUTE] || overdue->in_stage[STAGE_SERVER_QUEUE])
		return advice_for(FINDING_UNANSWERED, CAUSE_STUCK, PROTOCOL_COUNT);
	if (connection && connection->sides == SIDE_CLIENT)
		return "record the peer too, to see whether they arrived";
	return finding_info(FINDING_UNANSWERED)->advice.step;
}

static void note_answered(const struct answered *answered, struct finding *finding)
{
	char text[512] = "";
	size_t used = 0;

	for (unsigned int kinds = 0; kinds < ARRAY_SIZE(answered->by_chunks); kinds++)
		if (answered->by_chunks[kinds])
			used += snprintf(text + used, sizeof(text) - used, "%s%llu with %s",
					 used ? ", " : "", answered->by_chunks[kinds],
					 chunks_phrase(kinds));
	if (used)
		finding_note(finding, UNKNOWN, "answered meanwhile or before: %s", text);
}

/* Whether only large requests are stuck on the wire, while later small ones get through. */
static bool only_large_are_stuck(const struct answered *answered, const struct overdue *overdue)
{
	return overdue->large_on_wire == overdue->impact.requests &&
	       answered->last_start_ns[false] > overdue->first_ns &&
	       answered->last_start_ns[true] < overdue->first_ns;
}

/* With no request that ended, a hang looks just like a trace that lacks the events of ends. */
static bool may_lack_ends(const struct diagnosis *diagnosis)
{
	for (unsigned int i = 0; i < session_host_count(diagnosis->session); i++)
		if (host_fact(session_host(diagnosis->session, i), "recorder"))
			return false;
	return !diagnosis->any_completed;
}

static void report_overdue(struct diagnosis *diagnosis, enum protocol_id protocol,
			   const struct overdue *overdue)
{
	struct finding *finding = finding_new(diagnosis, FINDING_UNANSWERED,
					      overdue->ends_recorded ? SEVERITY_ERROR : SEVERITY_INFO,
					      overdue->first_ns,
					      session_end_ns(diagnosis->session));

	finding->recovered = overdue->ends_recorded ? RECOVERY_NO : RECOVERY_UNKNOWN;
	finding_set_impact(finding, diagnosis, &overdue->impact);
	finding->summary =
		xasprintf("%llu request%s still unanswered when the trace ends, after up to %s%s",
			  finding->requests, plural(finding->requests),
			  format_duration(overdue->impact.worst_ns).text,
			  may_lack_ends(diagnosis) ?
			  "; none ended, so check that the events of replies were recorded" : "");
	finding->advice = xstrdup(next_step(overdue));
	if (overdue->in_stage[STAGE_SERVER_EXECUTE]) {
		finding->party = PARTY_SERVER;
	} else if (only_large_are_stuck(family_state(diagnosis, &overdue_family), overdue)) {
		finding->party = PARTY_NETWORK;
		finding_set_cause(finding, CAUSE_LARGE_MESSAGES);
		finding_set_advice(finding, advice_for(finding->kind, finding->reason, protocol));
	}
	for (unsigned int i = 0; i < overdue->group_count; i++) {
		const struct overdue_group *group = &overdue->groups[i];

		finding_note(finding, group->first_ns, "%llu %s%s%s%s: %s", group->count, group->op,
			     group->chunks ? " (" : "", group->chunks ? group->chunks : "",
			     group->chunks ? ")" : "", waiting_place(group->stage));
	}
	if (protocol_info(protocol)->has_chunks)
		note_answered(family_state(diagnosis, &overdue_family), finding);
	finding_set_scope(finding, &overdue->scope,
			  connections_open(diagnosis, protocol, finding->end_ns));
}

/* Requests that hung before a recording began log nothing, but the recorder counts them. */
static void report_hung_throughout(struct diagnosis *diagnosis, const struct host *host)
{
	const char *start = host_fact(host, "in flight at start");
	const char *end = host_fact(host, "in flight at end");
	struct finding *finding;

	if (!start || !end || strcmp(start, "none") == 0 || strcmp(end, "none") == 0)
		return;
	finding = finding_new(diagnosis, FINDING_UNANSWERED, SEVERITY_ERROR,
			      session_start_ns(diagnosis->session),
			      session_end_ns(diagnosis->session));
	finding->recovered = RECOVERY_NO;
	finding->summary =
		xasprintf("requests were in flight from start to end (%s), and none completed",
			  end);
	finding->advice = xstrdup("check the link and the server; leave a flight recorder running "
				  "to catch the next one's cause");
	finding_note(finding, UNKNOWN,
		     "they hung before the recording began, so the cause is not in it");
}

static void report(void *state, struct diagnosis *diagnosis)
{
	struct overdue_scan scan = {
		.observer.request = consider, .diagnosis = diagnosis, .answered = state,
	};
	unsigned int found_before = diagnosis->count;

	for (unsigned int protocol = 0; protocol < PROTOCOL_COUNT; protocol++)
		scan.typical_ns[protocol] = histogram_percentile(&scan.answered->latency[protocol],
								 50);
	session_each_pending(diagnosis->session, &scan.observer);
	for (unsigned int protocol = 0; protocol < PROTOCOL_COUNT; protocol++) {
		if (scan.overdue[protocol].impact.requests)
			report_overdue(diagnosis, protocol, &scan.overdue[protocol]);
		impact_clear(&scan.overdue[protocol].impact);
		scope_clear(&scan.overdue[protocol].scope);
	}
	for (unsigned int i = 0; i < session_host_count(diagnosis->session); i++)
		if (!diagnosis->any_completed && diagnosis->count == found_before)
			report_hung_throughout(diagnosis, session_host(diagnosis->session, i));
}

const struct finding_family overdue_family = {
	.size = sizeof(struct answered),
	.request = take_request,
	.report = report,
	.clear = clear,
};
