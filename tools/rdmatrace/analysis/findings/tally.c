// SPDX-License-Identifier: GPL-2.0
/* The findings that are a count of like errors, close together in time. */
#include <stdlib.h>

#include "analysis/findings/diagnosis.h"

#define TALLIES_MAX	128
#define EXAMPLES	3
/* Errors further apart than this are separate incidents. */
#define QUIET_NS	(60 * NSEC_PER_SEC)

struct tally {
	enum finding_kind kind;
	enum protocol_id protocol;
	const char *cause;
	s64 first_ns, last_ns;
	u64 times;
	u64 count;			/* of what the signals count */
	bool uncounted;			/* some did not say */
	struct toll toll;
	struct scope scope;
	struct evidence examples[EXAMPLES];
};

struct tallies {
	/* With room for the first of every kind, however full it is. */
	struct tally all[TALLIES_MAX + FINDING_KINDS];
	unsigned int count;
};

struct tallies *tallies_new(void)
{
	return xzalloc(sizeof(struct tallies));
}

void tallies_free(struct tallies *tallies)
{
	for (unsigned int i = 0; i < tallies->count; i++)
		for (unsigned int j = 0; j < EXAMPLES; j++)
			free(tallies->all[i].examples[j].text);
	free(tallies);
}

static bool continues(const struct tally *tally, const struct tally *news)
{
	if (tally->kind == FINDING_EVENTS_LOST || tally->kind == FINDING_MR_LEAK)
		return true;
	return tally->protocol == news->protocol && tally->cause == news->cause &&
	       elapsed(tally->last_ns, news->first_ns) <= QUIET_NS;
}

static struct tally *tally_for(struct tallies *tallies, const struct tally *news,
			       struct connection *connection)
{
	struct tally *tally = NULL;

	for (unsigned int i = tallies->count; i-- > 0 && !tally;)
		if (tallies->all[i].kind == news->kind &&
		    (tallies->count >= TALLIES_MAX || continues(&tallies->all[i], news)))
			tally = &tallies->all[i];
	if (!tally) {
		tally = &tallies->all[tallies->count++];
		*tally = *news;
	}
	tally->first_ns = min_known(tally->first_ns, news->first_ns);
	tally->last_ns = max64(tally->last_ns, news->last_ns);
	tally->times++;
	scope_add(&tally->scope, connection);
	return tally;
}

static bool is_wrap(const char *cause)
{
	return cause && strcmp(cause, "buffer_wrapped") == 0;
}

static char *describe_gap(const struct signal *signal)
{
	const char *what = is_wrap(cause_name(signal->cause)) ? "overwritten before here" : "lost";

	if (!known(signal->count))
		return xasprintf("events %s, in an unknown number", what);
	return xasprintf("%lld event%s %s", signal->count, plural(signal->count), what);
}

void tallies_signal(struct diagnosis *diagnosis, const struct signal *signal)
{
	static const enum finding_kind kinds[] = {
		[SIGNAL_PROTOCOL_ERROR] = FINDING_PROTOCOL_ERROR,
		[SIGNAL_FAILOVER] = FINDING_PATH_FAILOVER,
		[SIGNAL_MR_LEAK] = FINDING_MR_LEAK,
		[SIGNAL_POST_FAILED] = FINDING_POST_FAILED,
		[SIGNAL_EVENTS_LOST] = FINDING_EVENTS_LOST,
	};
	struct tally *tally;
	char *gap;

	if (signal->kind >= ARRAY_SIZE(kinds) || !kinds[signal->kind])
		return;
	tally = tally_for(diagnosis->tallies, &(struct tally){
		.kind = kinds[signal->kind],
		.protocol = signal->connection ? signal->connection->protocol : PROTOCOL_COUNT,
		.cause = cause_name(signal->cause),
		.first_ns = signal->since_ns ? min_known(signal->since_ns, signal->time_ns) :
					       signal->time_ns,
		.last_ns = signal->time_ns,
	}, signal->connection);

	if (signal->kind != SIGNAL_EVENTS_LOST) {
		tally->count += max64(signal->count, 1);
		keep_example(tally->examples, EXAMPLES, signal->time_ns, signal->detail);
		return;
	}
	tally->count += max64(signal->count, 0);
	tally->uncounted |= !known(signal->count);
	if (!is_wrap(cause_name(signal->cause)))
		tally->cause = cause_name(signal->cause);
	gap = describe_gap(signal);
	keep_example(tally->examples, EXAMPLES, signal->time_ns, gap);
	free(gap);
}

void tallies_request(struct diagnosis *diagnosis, const struct request *request)
{
	struct tally *tally;
	char *example;

	/* The lost connection accounts for these. */
	if (request->flags & REQUEST_FLUSHED)
		return;
	tally = tally_for(diagnosis->tallies, &(struct tally){
		.kind = FINDING_IO_ERRORS,
		.protocol = request->protocol,
		.first_ns = request->end_ns,
		.last_ns = request->end_ns,
	}, request->connection);
	toll_add(&tally->toll, request, request->latency_ns);
	if (tally->examples[EXAMPLES - 1].text)
		return;
	example = xasprintf("%s %s failed%s%s%s%s", request->op, request_id(request).text,
			    request->device ? " on " : "", request->device ? request->device : "",
			    request->status ? " with " : "",
			    request->status ? request->status : "");
	keep_example(tally->examples, EXAMPLES, request->end_ns, example);
	free(example);
}

static const char *post_advice(const struct tally *tally)
{
	const char *cause = tally->cause ? tally->cause : "";

	if (strcmp(cause, "queue_full") == 0 && tally->protocol <= PROTOCOL_RNBD)
		return "the send queue drains too slowly: check the link, and that the peer keeps "
		       "up";
	if (strcmp(cause, "queue_full") == 0)
		return "make the queue deeper or poll it sooner: an unsignalled request keeps its "
		       "slot until a later one completes";
	if (strcmp(cause, "too_many_sges") == 0)
		return "raise the queue pair's SGE limit, or split the request";
	if (strcmp(cause, "eagain") == 0)
		return "check that the peer is alive, and bound the retries: a dead peer gives "
		       "EAGAIN for ever";
	return "look at the connection's state at that time, and in dmesg";
}

/* A ring buffer is meant to wrap. That leaves a gap only where CPUs wrap at different times. */
static bool is_ring_at_work(const struct diagnosis *diagnosis, const struct tally *tally)
{
	return is_wrap(tally->cause) &&
	       (host_fact(session_host(diagnosis->session, 0), "trigger") ||
		tally->last_ns <= session_start_ns(diagnosis->session));
}

/* A file's own totals may cover the gaps that have no count. */
static s64 events_lost(const struct session *session)
{
	u64 lost = 0;

	for (unsigned int i = 0; i < session_source_count(session); i++)
		lost += session_source(session, i)->info->lost_events;
	return (s64)lost;
}

static char *describe_gaps(const struct diagnosis *diagnosis, const struct tally *tally)
{
	s64 count = max64((s64)tally->count, events_lost(diagnosis->session));

	if (!count)
		return xasprintf("the trace has %llu gap%s; counts are lower bounds", tally->times,
				 plural(tally->times));
	return xasprintf(
		"the trace has %llu gap%s, with %s%lld events missing; counts are lower bounds",
		tally->times, plural(tally->times), tally->uncounted ? "at least " : "", count);
}

static void describe(const struct diagnosis *diagnosis, struct finding *finding,
		     const struct tally *tally)
{
	const char *first = tally->examples[0].text ? tally->examples[0].text : "no details";
	u64 count = tally->count;
	const char *advice;

	switch (tally->kind) {
	case FINDING_PROTOCOL_ERROR:
		finding->severity = SEVERITY_ERROR;
		finding->summary = xasprintf("%llu bad message%s: %s", count, plural(count), first);
		advice = tally->cause && strcmp(tally->cause, "request_dropped") == 0 ?
				 "check that both hosts have one byte order and one RTRS version" :
				 "compare both ends' versions, and capture the message with "
				 "tcpdump or ibdump";
		break;
	case FINDING_IO_ERRORS:
		finding->severity = SEVERITY_ERROR;
		finding->summary = xasprintf("%llu request%s failed, the first: %s", tally->times,
					     plural(tally->times), first);
		advice = tally->protocol == PROTOCOL_NFS || tally->protocol == PROTOCOL_RNBD ?
			 "read the server's dmesg for errors of the backing device" :
			 "look at the first one's status: the rest may only follow from it";
		break;
	case FINDING_PATH_FAILOVER:
		finding->requests = count;
		finding->resent = count;
		finding->summary = xasprintf("%llu request%s moved to another path", count,
					     plural(count));
		advice = "mend the failed path: the session has one fewer to fall back on";
		break;
	case FINDING_MR_LEAK:
		finding->summary = xasprintf("%llu MR%s never released: %s", count, plural(count),
					     first);
		advice = "the peer can still reach that memory: follow the MR's events to see "
			 "where its release was skipped";
		break;
	case FINDING_POST_FAILED:
		finding->summary = xasprintf("%llu post%s refused: %s", count, plural(count),
					     first);
		advice = post_advice(tally);
		break;
	default:
		finding->summary = describe_gaps(diagnosis, tally);
		advice = tally->cause && strcmp(tally->cause, "input_damaged") == 0 ?
			 "get an undamaged copy of the file" :
			 "record again with a larger buffer (trace-cmd record -b), or fewer events";
		if (is_ring_at_work(diagnosis, tally))
			finding->severity = SEVERITY_INFO;
		break;
	}
	finding->advice = xstrdup(advice);
}

static enum recovery recovery_of(struct diagnosis *diagnosis, const struct tally *tally)
{
	struct connection *connection = connection_resolve(tally->scope.first);

	if (tally->kind == FINDING_PATH_FAILOVER)
		return RECOVERY_YES;
	if (tally->kind == FINDING_MR_LEAK || tally->scope.count != 1 || !known(tally->last_ns))
		return RECOVERY_UNKNOWN;
	return outages_last_answer(diagnosis->outages, connection) > tally->last_ns ?
		       RECOVERY_YES :
		       RECOVERY_UNKNOWN;
}

void tallies_report(struct diagnosis *diagnosis)
{
	for (unsigned int i = 0; i < diagnosis->tallies->count; i++) {
		const struct tally *tally = &diagnosis->tallies->all[i];
		struct finding *finding = finding_new(diagnosis, tally->kind, SEVERITY_WARNING,
						      tally->first_ns, tally->last_ns);

		finding->cause = tally->cause;
		finding->recovered = recovery_of(diagnosis, tally);
		finding_set_toll(finding, &tally->toll);
		describe(diagnosis, finding, tally);
		for (unsigned int j = 0; j < EXAMPLES && tally->examples[j].text; j++)
			finding_note(finding, tally->examples[j].time_ns, "%s",
				     tally->examples[j].text);
		finding_set_scope(finding, &tally->scope,
				  connections_open(diagnosis, tally->protocol, tally->first_ns));
	}
}
