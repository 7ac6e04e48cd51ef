// SPDX-License-Identifier: GPL-2.0
/* Requests that are long overdue when the trace ends. */
#include "analysis/findings/sample.h"

/* Every trace ends with requests in flight; these keep them from counting. */
#define TIMES_SLOWEST		3
/* On a silent connection, this many typical latencies are enough, however short. */
#define TIMES_TYPICAL		1000
#define GROUPS_MAX		5

/* Overdue requests of one operation and kind of chunks. */
struct group {
	const char *op, *chunks;
	enum stage stage;
	u64 count;
	s64 first_ns;
};

struct overdue {
	struct toll toll;
	struct scope scope;
	s64 first_ns;
	u64 in_stage[STAGE_COUNT];
	struct group groups[GROUPS_MAX];
	unsigned int group_count;
};

struct search {
	struct observer observer;
	struct diagnosis *diagnosis;
	s64 typical_ns[PROTOCOL_COUNT];
	struct overdue overdue[PROTOCOL_COUNT];
};

static bool is_overdue(struct search *search, const struct request *request, s64 age_ns)
{
	struct diagnosis *diagnosis = search->diagnosis;
	s64 typical_ns = search->typical_ns[request->protocol];
	s64 last_answer_ns;

	if (!known(age_ns) || request->flags & (REQUEST_OPEN_ENDED | REQUEST_UPPER_BOUND))
		return false;
	if (age_ns / TIMES_SLOWEST < diagnosis->latency[request->protocol].max &&
	    age_ns / TIMES_TYPICAL < typical_ns)
		return false;
	if (age_ns >= diagnosis->thresholds.overdue_ns)
		return true;
	if (!request->connection ||
	    age_ns < beyond_reason(diagnosis, request->protocol, TIMES_TYPICAL))
		return false;
	last_answer_ns = outages_last_answer(diagnosis->outages, request->connection);
	return last_answer_ns < request->start_ns + age_ns / 2;
}

static void add_to_group(struct overdue *overdue, const struct request *request, enum stage stage)
{
	const char *chunks = request->protocol == PROTOCOL_NFS && request->attempts ?
			     chunks_phrase(chunk_kinds(request->chunks)) : NULL;
	struct group *group = overdue->groups;

	while (group < overdue->groups + overdue->group_count &&
	       (strcmp(group->op, request->op) != 0 || group->chunks != chunks ||
		group->stage != stage))
		group++;
	if (group == overdue->groups + GROUPS_MAX)
		return;
	if (!group->count++) {
		*group = (struct group){ request->op, chunks, stage, 1, UNKNOWN };
		overdue->group_count++;
	}
	group->first_ns = min_known(group->first_ns, request->start_ns);
}

static void consider(struct observer *observer, const struct request *request)
{
	struct search *search = container_of(observer, struct search, observer);
	struct overdue *overdue = &search->overdue[request->protocol];
	s64 age_ns = request_age(search->diagnosis, request);
	enum stage stage = request->span_count ? request->spans[request->span_count - 1].stage :
						 STAGE_UNKNOWN;

	if (!is_overdue(search, request, age_ns))
		return;
	overdue->first_ns = overdue->toll.requests ? min64(overdue->first_ns, request->start_ns) :
						     request->start_ns;
	toll_add(&overdue->toll, request, age_ns);
	scope_add(&overdue->scope, request->connection);
	overdue->in_stage[stage]++;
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

static const char *advice_for(const struct overdue *overdue)
{
	const struct connection *connection = connection_resolve(overdue->scope.first);

	if (connection && connection->state != CONNECTION_UP)
		return "bring the connection back: they wait for it";
	if (overdue->in_stage[STAGE_SERVER_EXECUTE] || overdue->in_stage[STAGE_SERVER_QUEUE])
		return "see what the server waits for: echo w >/proc/sysrq-trigger there, and "
		       "check its disks";
	if (connection && connection->sides == SIDE_CLIENT)
		return "record the peer too, to see whether they arrived";
	return "check the link, and the server's log for requests that it dropped";
}

static void report(struct diagnosis *diagnosis, enum protocol_id protocol,
		   const struct overdue *overdue)
{
	struct finding *finding = finding_new(diagnosis, FINDING_UNANSWERED, SEVERITY_ERROR,
					      overdue->first_ns,
					      session_end_ns(diagnosis->session));

	finding->recovered = RECOVERY_NO;
	finding_set_toll(finding, &overdue->toll);
	finding->summary =
		xasprintf("%llu request%s still unanswered when the trace ends, after up to %s",
			  finding->requests, plural(finding->requests),
			  format_duration(overdue->toll.worst_ns).text);
	finding->advice = xstrdup(advice_for(overdue));
	for (unsigned int i = 0; i < overdue->group_count; i++) {
		const struct group *group = &overdue->groups[i];

		finding_note(finding, group->first_ns, "%llu %s%s%s%s: %s", group->count, group->op,
			     group->chunks ? " (" : "", group->chunks ? group->chunks : "",
			     group->chunks ? ")" : "", waiting_place(group->stage));
	}
	if (protocol == PROTOCOL_NFS)
		samples_note_answered(diagnosis->samples, finding);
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

void overdue_report(struct diagnosis *diagnosis)
{
	struct search search = { .observer.request = consider, .diagnosis = diagnosis };
	unsigned int found_before = diagnosis->count;

	for (unsigned int protocol = 0; protocol < PROTOCOL_COUNT; protocol++)
		search.typical_ns[protocol] = histogram_percentile(&diagnosis->latency[protocol],
								   50);
	session_each_pending(diagnosis->session, &search.observer);
	for (unsigned int protocol = 0; protocol < PROTOCOL_COUNT; protocol++)
		if (search.overdue[protocol].toll.requests)
			report(diagnosis, protocol, &search.overdue[protocol]);
	for (unsigned int i = 0; i < session_host_count(diagnosis->session); i++)
		if (!diagnosis->any_completed && diagnosis->count == found_before)
			report_hung_throughout(diagnosis, session_host(diagnosis->session, i));
}
