// SPDX-License-Identifier: GPL-2.0
/* The findings that are a count of like errors, close together in time. */
#include <stdlib.h>

#include "analysis/findings/family.h"

#define COUNTS_MAX	128
#define EXAMPLES	3
#define SECTOR_BYTES	512

struct error_count {
	enum finding_kind kind;
	enum protocol_id protocol;
	enum cause cause;
	s64 first_ns, last_ns;
	u64 times;
	u64 count;			/* of what the signals count */
	bool uncounted;			/* some did not say */
	struct impact impact;
	struct scope scope;
	struct evidence examples[EXAMPLES];
	/* For failed I/O: */
	const char *disk;		/* of the first */
	bool on_server;			/* it ran or answered each of them */
	s64 least_offset;		/* UNKNOWN unless all are on @disk */
	s64 greatest_good_offset;
	u64 good_between, good_since;	/* the longest run of successes, and the last */
};

struct error_counts {
	/* With room for the first of every kind, however full it is. */
	struct error_count all[COUNTS_MAX + FINDING_KINDS];
	unsigned int count;
	struct error_count *failing;	/* the latest of failed I/O */
};

static void clear(void *state)
{
	struct error_counts *counts = state;

	for (unsigned int i = 0; i < counts->count; i++) {
		for (unsigned int j = 0; j < EXAMPLES; j++)
			free(counts->all[i].examples[j].text);
		impact_clear(&counts->all[i].impact);
		scope_clear(&counts->all[i].scope);
	}
}

static bool continues(const struct error_count *errors, const struct error_count *latest)
{
	if (finding_info(errors->kind)->counts.once)
		return errors->kind != FINDING_BLIND_SPOT || errors->cause == latest->cause;
	return errors->protocol == latest->protocol && errors->cause == latest->cause &&
	       elapsed(errors->last_ns, latest->first_ns) <= QUIET_NS;
}

static struct error_count *count_for(struct error_counts *counts, const struct error_count *latest,
				     struct connection *connection)
{
	struct error_count *errors = NULL;

	for (unsigned int i = counts->count; i-- > 0 && !errors;)
		if (counts->all[i].kind == latest->kind &&
		    (counts->count >= COUNTS_MAX || continues(&counts->all[i], latest)))
			errors = &counts->all[i];
	if (!errors) {
		errors = &counts->all[counts->count++];
		*errors = *latest;
	}
	errors->first_ns = min_known(errors->first_ns, latest->first_ns);
	errors->last_ns = max64(errors->last_ns, latest->last_ns);
	errors->times++;
	scope_add(&errors->scope, connection);
	return errors;
}

static char *describe_gap(const struct signal *signal)
{
	const char *what = signal->cause == CAUSE_BUFFER_WRAPPED ? "overwritten before here" : "lost";

	if (!known(signal->count))
		return xasprintf("events %s, in an unknown number", what);
	return xasprintf("%lld event%s %s", signal->count, plural(signal->count), what);
}

/* FINDING_KINDS if no row counts @signal. */
static enum finding_kind kind_counting(enum signal_kind signal)
{
	enum finding_kind kind = 0;

	/* Rows that count no signal have 0 there, which is a symptom of an outage. */
	if (!signal)
		return FINDING_KINDS;
	while (kind < FINDING_KINDS && (finding_info(kind)->family != &count_family ||
					finding_info(kind)->counts.signal != signal))
		kind++;
	return kind;
}

static void take_signal(void *state, const struct signal *signal)
{
	enum finding_kind kind = kind_counting(signal->kind);
	struct error_count *errors;
	char *gap;

	if (kind == FINDING_KINDS)
		return;
	errors = count_for(state, &(struct error_count){
		.kind = kind,
		.protocol = signal->connection ? signal->connection->protocol : PROTOCOL_COUNT,
		.cause = signal->cause,
		.first_ns = signal->since_ns ? min_known(signal->since_ns, signal->time_ns) :
					       signal->time_ns,
		.last_ns = signal->time_ns,
	}, signal->connection);

	if (signal->kind != SIGNAL_EVENTS_LOST) {
		errors->count += max64(signal->count, 1);
		keep_example(errors->examples, EXAMPLES, signal->time_ns, signal->detail);
		return;
	}
	errors->count += max64(signal->count, 0);
	errors->uncounted |= !known(signal->count);
	if (signal->cause != CAUSE_BUFFER_WRAPPED)
		errors->cause = signal->cause;
	gap = describe_gap(signal);
	keep_example(errors->examples, EXAMPLES, signal->time_ns, gap);
	free(gap);
}

static void follow_success(struct error_count *errors, const struct request *request)
{
	if (request->protocol != errors->protocol || (errors->disk && request->device != errors->disk))
		return;
	errors->good_since += request_weight(request);
	errors->greatest_good_offset = max64(errors->greatest_good_offset, request->offset);
}

static void follow_failure(struct error_count *errors, const struct request *request)
{
	if (!errors->count) {
		errors->disk = protocol_info(request->protocol)->serves_disks ? request->device : NULL;
		errors->least_offset = errors->disk ? request->offset : UNKNOWN;
		errors->on_server = true;
	}
	errors->count += request_weight(request);
	errors->least_offset = min64(errors->least_offset,
				     request->device == errors->disk ? request->offset : UNKNOWN);
	/* Only a reply leaves the client a request to finish. */
	errors->on_server &= (request->executions || known(request->stage_ns[STAGE_CLIENT_FINISH])) &&
			     !(request->flags & REQUEST_TIMED_OUT);
	errors->good_between = max64((s64)errors->good_between, (s64)errors->good_since);
	errors->good_since = 0;
}

static bool take_request(void *state, struct diagnosis *diagnosis, const struct request *request)
{
	struct error_count *errors;
	struct error_counts *counts = state;
	char *example;

	if (counts->failing && request->outcome == OUTCOME_OK)
		follow_success(counts->failing, request);
	/* The lost connection accounts for those that were flushed, and a callback is no I/O. */
	if (request->outcome != OUTCOME_FAILED ||
	    request->flags & (REQUEST_FLUSHED | REQUEST_CALLBACK))
		return false;
	errors = count_for(state, &(struct error_count){
		.kind = FINDING_IO_ERRORS,
		.protocol = request->protocol,
		.first_ns = request->end_ns,
		.last_ns = request->end_ns,
	}, request->connection);
	counts->failing = errors;
	follow_failure(errors, request);
	impact_add(&errors->impact, request, request->latency_ns);
	if (errors->examples[EXAMPLES - 1].text)
		return false;
	example = xasprintf("%s %s failed%s%s%s%s", request->op, request_id(request).text,
			    request->device ? " on " : "", request->device ? request->device : "",
			    request->status ? " with " : "",
			    request->status ? request->status : "");
	keep_example(errors->examples, EXAMPLES, request->end_ns, example);
	free(example);
	return false;
}

/* A ring buffer is meant to wrap. That leaves a gap only where CPUs wrap at different times. */
static bool is_ring_at_work(const struct diagnosis *diagnosis, const struct error_count *errors)
{
	return errors->cause == CAUSE_BUFFER_WRAPPED &&
	       (host_fact(session_host(diagnosis->session, 0), "trigger") ||
		errors->last_ns <= session_start_ns(diagnosis->session));
}

/* A file's own totals may cover the gaps that have no count. */
static s64 events_lost(const struct session *session)
{
	u64 lost = 0;

	for (unsigned int i = 0; i < session_source_count(session); i++)
		lost += session_source(session, i)->info->lost_events;
	return (s64)lost;
}

static char *describe_gaps(const struct diagnosis *diagnosis, const struct error_count *errors)
{
	s64 count = max64((s64)errors->count, events_lost(diagnosis->session));

	if (!count)
		return xasprintf("the trace has %llu gap%s; counts are lower bounds", errors->times,
				 plural(errors->times));
	return xasprintf(
		"the trace has %llu gap%s, with %s%lld events missing; counts are lower bounds",
		errors->times, plural(errors->times), errors->uncounted ? "at least " : "", count);
}

static bool fails_past_offset(const struct diagnosis *diagnosis, const struct error_count *errors)
{
	return errors->disk && errors->count >= (u64)diagnosis->thresholds.slow_count &&
	       errors->good_between && errors->greatest_good_offset < errors->least_offset;
}

static void describe(const struct diagnosis *diagnosis, struct finding *finding,
		     const struct error_count *errors)
{
	const struct finding_info *info = finding_info(errors->kind);
	u64 count = errors->count;

	if (errors->kind == FINDING_PATH_FAILOVER) {
		finding->requests = count;
		finding->resent = count;
		finding->summary = xasprintf("%llu request%s moved to another path", count,
					     plural(count));
	} else if (errors->kind == FINDING_EVENTS_LOST) {
		finding->summary = describe_gaps(diagnosis, errors);
		if (is_ring_at_work(diagnosis, errors))
			finding->severity = SEVERITY_INFO;
	} else if (!info->counts.noun) {
		finding->summary = xstrdup(errors->examples[0].text ?: info->headline);
	} else {
		finding->summary = xasprintf("%llu %s%s%s: %s", count, info->counts.noun,
					     plural(count), info->counts.verb,
					     errors->examples[0].text ?: "no details");
	}
	finding_set_advice(finding, advice_for(errors->kind, errors->cause, errors->protocol));
	if (errors->on_server)
		finding->party = PARTY_SERVER;
	if (fails_past_offset(diagnosis, errors)) {
		finding_note(finding, UNKNOWN,
			     "all were at or beyond sector %lld, and all that succeeded meanwhile were below it",
			     errors->least_offset / SECTOR_BYTES);
		finding_set_advice(finding,
				   "compare the backing device's size on the server with the disk's: it may have shrunk");
	}
}

static enum recovery recovery_of(struct diagnosis *diagnosis, const struct error_count *errors)
{
	struct connection *connection = connection_resolve(errors->scope.first);

	if (errors->kind == FINDING_PATH_FAILOVER)
		return RECOVERY_YES;
	/* Answered requests say nothing of these. */
	if (errors->kind == FINDING_BLIND_SPOT || errors->kind == FINDING_CALLBACK_DOWN)
		return RECOVERY_UNKNOWN;
	/* Nor do successes, while there were as many between the failures. */
	if (errors->good_since < 2 * errors->good_between || fails_past_offset(diagnosis, errors))
		return RECOVERY_UNKNOWN;
	if (errors->kind == FINDING_MR_LEAK || errors->scope.count != 1 || !known(errors->last_ns))
		return RECOVERY_UNKNOWN;
	return outages_last_answer(diagnosis, connection) > errors->last_ns ?
		       RECOVERY_YES :
		       RECOVERY_UNKNOWN;
}

static void report(void *state, struct diagnosis *diagnosis)
{
	const struct error_counts *counts = state;

	if (session_limit_passed(diagnosis->session))
		report_over_limit(diagnosis, session_limit_passed(diagnosis->session));
	for (unsigned int i = 0; i < counts->count; i++) {
		const struct error_count *errors = &counts->all[i];
		struct finding *finding = finding_new(diagnosis, errors->kind,
						      finding_info(errors->kind)->counts.severity,
						      errors->first_ns, errors->last_ns);

		finding_set_cause(finding, errors->cause);
		finding->recovered = recovery_of(diagnosis, errors);
		if (errors->impact.requests)
			finding_set_impact(finding, diagnosis, &errors->impact);
		describe(diagnosis, finding, errors);
		for (unsigned int j = 0; j < EXAMPLES && errors->examples[j].text; j++)
			finding_note(finding, errors->examples[j].time_ns, "%s",
				     errors->examples[j].text);
		finding_set_scope(finding, &errors->scope,
				  connections_open(diagnosis, errors->protocol, errors->first_ns));
	}
}

const struct finding_family count_family = {
	.size = sizeof(struct error_counts),
	.request = take_request,
	.signal = take_signal,
	.report = report,
	.clear = clear,
};
