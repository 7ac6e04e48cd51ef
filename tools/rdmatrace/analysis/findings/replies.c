// SPDX-License-Identifier: GPL-2.0
/*
 * The family for what a server answers in place of doing the work: "try again",
 * a refusal, or nothing until the client gives up. The transport is sound in all
 * three, and each try is fast, so no other family sees them.
 *
 * Replies with one reason are added up for as long as they are under a minute
 * apart. For example, six OPENs that are told to try again and the pauses after
 * them are one wait of 6.6 s, and 300 WRITEs refused with ENOSPC are one finding.
 */
#include <ctype.h>
#include <stdlib.h>

#include "analysis/findings/family.h"

#define GROUPS_MAX	64
/* Trying again is routine, as while a delegation is recalled, until it has cost this much. */
#define RETRY_HARM_NS	NSEC_PER_SEC
/* Refusals are a fault from one in so many of the refused process's like requests. */
#define REFUSED_SHARE	10

struct reply_group {
	enum finding_kind kind;
	enum cause cause;
	enum protocol_id protocol;
	const char *status;		/* of the first that had one */
	const char *op, *process;	/* of the latest */
	s64 first_ns, last_ns;
	u64 turned_away;
	/* Like requests that were served: between refusals, and since the last. */
	u64 served, served_since;
	struct impact impact;
	struct scope scope;
};

struct replies {
	struct reply_group groups[GROUPS_MAX];
	unsigned int count;
	bool overflowed;
};

static struct reply_group *group_for(struct replies *replies, const struct request *request,
				     enum finding_kind kind, enum cause cause)
{
	struct reply_group *group = replies->groups + replies->count;
	s64 end_ns = max64(request->end_ns, request->start_ns);

	while (group-- > replies->groups)
		if (group->kind == kind && group->cause == cause &&
		    group->protocol == request->protocol &&
		    (kind != FINDING_ERROR_REPLIES || !strcmp(group->status, request->status)) &&
		    /* Half of the room is kept for new reasons. */
		    (replies->count >= GROUPS_MAX / 2 ||
		     elapsed(group->last_ns, request->start_ns) <= QUIET_NS))
			goto found;
	replies->overflowed |= replies->count == GROUPS_MAX;
	if (replies->count == GROUPS_MAX)
		return NULL;
	group = &replies->groups[replies->count++];
	*group = (struct reply_group){ kind, cause, request->protocol, .first_ns = UNKNOWN,
				       .last_ns = UNKNOWN };
found:
	group->status = group->status ?: request->status;
	group->op = request->op;
	group->process = request->process;
	group->first_ns = min_known(group->first_ns, request->start_ns);
	group->last_ns = max64(group->last_ns, end_ns);
	group->served += group->served_since;
	group->served_since = 0;
	scope_add(&group->scope, request->connection);
	return group;
}

static void add_deferred(struct replies *replies, const struct request *request)
{
	static const enum cause causes[] = {
		[DEFERRAL_NONE] = CAUSE_DELAY,
		[DEFERRAL_DELAY] = CAUSE_DELAY,
		[DEFERRAL_JUKEBOX] = CAUSE_JUKEBOX,
		[DEFERRAL_GRACE] = CAUSE_GRACE,
	};
	struct reply_group *group = group_for(replies, request, FINDING_RETRY_LATER,
					      causes[request->deferral]);

	if (!group)
		return;
	group->turned_away += request->flags & REQUEST_TURNED_AWAY ? request_weight(request) : 0;
	if (request->backoff_ns > 0) {
		impact_add(&group->impact, request, request->backoff_ns);
		group->last_ns = max64(group->last_ns, request->start_ns + request->backoff_ns);
	}
}

/* Whether the server had all of a request, and had sent no reply when the client gave up. */
static bool was_held_by_server(const struct request *request)
{
	if (!request->executions ||
	    (request->chunks[CHUNK_READ].segments && !known(request->stage_ns[STAGE_RDMA_READ])))
		return false;
	return !known(request->replied_ns) ||
	       elapsed(request->arrived_ns, request->replied_ns) >= request->latency_ns / 4;
}

static bool take_request(void *state, struct diagnosis *diagnosis, const struct request *request)
{
	struct replies *replies = state;
	struct reply_group *group = NULL;

	if (request->backoff_ns > 0 || request->flags & REQUEST_TURNED_AWAY) {
		add_deferred(replies, request);
		return request->outcome == OUTCOME_OK;
	}
	/* A callback that fails is callback_down's. */
	if (request->flags & REQUEST_CALLBACK)
		return false;
	if (request->flags & REQUEST_TIMED_OUT)
		group = group_for(replies, request,
				  was_held_by_server(request) ? FINDING_SLOW_SERVER :
								FINDING_UNANSWERED,
				  CAUSE_RPC_TIMEOUT);
	else if (request->flags & REQUEST_REFUSED && request->status)
		group = group_for(replies, request, FINDING_ERROR_REPLIES, CAUSE_NONE);
	if (group) {
		impact_add(&group->impact, request, request->latency_ns);
		return false;
	}
	for (group = replies->groups; group < replies->groups + replies->count; group++)
		if (group->process == request->process && strcmp(group->op, request->op) == 0)
			group->served_since += request_weight(request);
	return false;
}

static void describe_retries(struct finding *finding, const struct reply_group *group)
{
	const char *status = group->status ?: cause_name(group->cause);

	if (!group->impact.requests) {
		/* A server's own trace shows the tries, but not the pauses between them. */
		finding->requests = group->turned_away;
		finding->lost_ns = UNKNOWN;
		finding->summary = xasprintf("the server told %llu %s%s to try again (%s)",
					     group->turned_away, group->op,
					     plural(group->turned_away), status);
		if (group->turned_away < 2 || elapsed(group->first_ns, group->last_ns) < RETRY_HARM_NS)
			finding->severity = SEVERITY_INFO;
		return;
	}
	finding->summary = xasprintf(
		"the server kept saying to try again (%s on %s), and %llu request%s waited up to %s",
		status, group->op, finding->requests, plural(finding->requests),
		format_duration(group->impact.worst_ns).text);
	finding_note(finding, group->first_ns, "first of %llu tries that were turned away",
		     max64((s64)group->turned_away, 1));
	if (group->impact.lost_ns < RETRY_HARM_NS)
		finding->severity = SEVERITY_INFO;
	finding->recovered = group->impact.pending ? RECOVERY_NO : RECOVERY_YES;
}

static void describe_refusals(struct finding *finding, const struct reply_group *group,
			      const struct thresholds *thresholds)
{
	u64 refused = group->impact.requests;
	char *name = xstrdup(group->status);

	for (char *at = name; *at; at++)
		*at = (char)tolower((u8)*at);
	finding->cause = intern_string(name);
	free(name);
	finding->summary = xasprintf("the server refused %llu request%s with %s; the transport is sound",
				     refused, plural(refused), group->status);
	finding_note(finding, group->first_ns, "first refusal");
	finding_note(finding, UNKNOWN, "meanwhile %llu like %s%s served", group->served, group->op,
		     group->served == 1 ? " was" : "s were");
	finding_set_advice(finding, advice_for_status(group->status));
	if (refused < (u64)thresholds->slow_count ||
	    refused * REFUSED_SHARE < refused + group->served)
		finding->severity = SEVERITY_INFO;
	/* Successes that were mixed in with the refusals are no recovery. */
	if (group->served_since > group->served)
		finding->recovered = RECOVERY_YES;
}

static void report_group(struct diagnosis *diagnosis, const struct reply_group *group)
{
	struct finding *finding = finding_new(diagnosis, group->kind, SEVERITY_WARNING,
					      group->first_ns, group->last_ns);

	finding_set_cause(finding, group->cause);
	finding_set_impact(finding, diagnosis, &group->impact);
	finding_set_advice(finding, advice_for(group->kind, group->kind == FINDING_SLOW_SERVER ?
					       CAUSE_NONE : group->cause, group->protocol));
	if (group->kind == FINDING_RETRY_LATER) {
		describe_retries(finding, group);
	} else if (group->kind == FINDING_ERROR_REPLIES) {
		describe_refusals(finding, group, &diagnosis->thresholds);
	} else {
		finding->severity = SEVERITY_ERROR;
		finding->summary = xasprintf(
			"%llu %s%s %s until the client timed out, after up to %s",
			finding->requests, group->op, plural(finding->requests),
			group->kind == FINDING_SLOW_SERVER ? "stayed on the server" : "got no reply",
			format_duration(group->impact.worst_ns).text);
		if (group->kind != FINDING_SLOW_SERVER && group->scope.count &&
		    connection_resolve(group->scope.first)->sides == SIDE_BOTH)
			finding_set_advice(finding,
					   "the server's trace does not show them held there: check the link, and that the server was up");
	}
	finding_set_scope(finding, &group->scope,
			  connections_open(diagnosis, group->protocol, group->first_ns));
}

static void clear(void *state)
{
	struct replies *replies = state;

	for (unsigned int i = 0; i < replies->count; i++) {
		impact_clear(&replies->groups[i].impact);
		scope_clear(&replies->groups[i].scope);
	}
}

/* The groups as they would be if the pending requests ended now. */
struct replies_now {
	struct observer observer;
	struct replies replies;
};

static void add_pending(struct observer *observer, const struct request *request)
{
	if (request->backoff_ns > 0)
		add_deferred(&container_of(observer, struct replies_now, observer)->replies,
			     request);
}

static void report(void *state, struct diagnosis *diagnosis)
{
	const struct replies *replies = state;
	struct replies_now now = { { .request = add_pending }, *replies };

	if (!replies->count)
		return;
	for (unsigned int i = 0; i < replies->count; i++) {
		struct reply_group *group = &now.replies.groups[i];

		group->impact = (struct impact){};
		group->scope = (struct scope){};
		impact_merge(&group->impact, &replies->groups[i].impact);
		scope_merge(&group->scope, &replies->groups[i].scope);
	}
	session_each_pending(diagnosis->session, &now.observer);
	for (unsigned int i = 0; i < now.replies.count; i++)
		report_group(diagnosis, &now.replies.groups[i]);
	if (replies->overflowed)
		report_over_limit(diagnosis, "the trace has too many kinds of refusal");
	clear(&now.replies);
}

const struct finding_family reply_family = {
	.size = sizeof(struct replies),
	.request = take_request,
	.report = report,
	.clear = clear,
};
