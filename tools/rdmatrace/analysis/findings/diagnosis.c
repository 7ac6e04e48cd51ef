// SPDX-License-Identifier: GPL-2.0
/* Feeds the families of findings, then relates and orders what they found. */
#include <stdlib.h>

#include "analysis/findings/diagnosis.h"

static void on_request(struct observer *observer, const struct request *request)
{
	struct diagnosis *diagnosis = container_of(observer, struct diagnosis, observer);
	bool in_outage;

	/* These are asked for afresh with each report. */
	if (request->outcome == OUTCOME_PENDING)
		return;
	diagnosis->any_completed = true;
	in_outage = outages_request(diagnosis->outages, request);
	if (request->outcome == OUTCOME_FAILED) {
		tallies_request(diagnosis, request);
		return;
	}
	if (in_outage || request->attempts > 1 || !known(request->latency_ns) ||
	    request->flags & (REQUEST_OPEN_ENDED | REQUEST_FAILED_OVER))
		return;
	histogram_add(&diagnosis->latency[request->protocol], request->latency_ns, 1);
	if (known(request->start_ns) &&
	    !(request->flags & (REQUEST_NEAR_LOSS | REQUEST_UPPER_BOUND | REQUEST_CALLBACK)))
		samples_add(diagnosis->samples, request);
}

static void note_gap(struct diagnosis *diagnosis, const struct signal *signal)
{
	struct gap *gap;

	if (diagnosis->gap_count < GAPS_MAX)
		diagnosis->gaps[diagnosis->gap_count++].since_ns = signal->since_ns;
	gap = &diagnosis->gaps[diagnosis->gap_count - 1];
	gap->since_ns = min64(gap->since_ns, signal->since_ns);
	diagnosis->last_loss_ns = max64(diagnosis->last_loss_ns, signal->time_ns);
	gap->until_ns = diagnosis->last_loss_ns;
}

static void on_signal(struct observer *observer, const struct signal *signal)
{
	struct diagnosis *diagnosis = container_of(observer, struct diagnosis, observer);

	if (signal->kind == SIGNAL_EVENTS_LOST)
		note_gap(diagnosis, signal);
	outages_signal(diagnosis->outages, signal);
	tallies_signal(diagnosis, signal);
}

struct diagnosis *diagnosis_new(struct session *session, const struct thresholds *thresholds)
{
	struct diagnosis *diagnosis = xzalloc(sizeof(*diagnosis));

	diagnosis->observer.request = on_request;
	diagnosis->observer.signal = on_signal;
	diagnosis->session = session;
	diagnosis->thresholds = *thresholds;
	diagnosis->outages = outages_new();
	diagnosis->samples = samples_new();
	diagnosis->tallies = tallies_new();
	diagnosis->last_loss_ns = UNKNOWN;
	session_observe(session, &diagnosis->observer);
	return diagnosis;
}

static void clear_findings(struct diagnosis *diagnosis)
{
	for (unsigned int i = 0; i < diagnosis->count; i++) {
		struct finding *finding = &diagnosis->findings[i];

		free(finding->summary);
		free(finding->advice);
		for (unsigned int j = 0; j < finding->evidence_count; j++)
			free(finding->evidence[j].text);
	}
	diagnosis->count = 0;
}

void diagnosis_free(struct diagnosis *diagnosis)
{
	clear_findings(diagnosis);
	free(diagnosis->findings);
	for (unsigned int protocol = 0; protocol < PROTOCOL_COUNT; protocol++)
		histogram_clear(&diagnosis->latency[protocol]);
	tallies_free(diagnosis->tallies);
	samples_free(diagnosis->samples);
	outages_free(diagnosis->outages);
	free(diagnosis);
}

#define MEND_CONNECTION	"find why the connection was lost: these follow from that"
#define MEND_SLOWNESS	"mend the slowness first: it keeps the credits in use"

/* What a finding can follow from, the most direct cause first. */
static const struct consequence {
	enum finding_kind effect, cause;
	const char *advice;		/* in place of the effect's own */
	bool explained;			/* the effect is then no fault of its own */
} consequences[] = {
	{ FINDING_RECONNECT_STORM, FINDING_CONNECTION_LOST },
	{ FINDING_CONNECT_REJECTED, FINDING_CONNECTION_LOST },
	{ FINDING_CONNECT_FAILED, FINDING_CONNECTION_LOST },
	{ FINDING_CONNECT_STUCK, FINDING_CONNECTION_LOST },
	{ FINDING_PATH_FAILOVER, FINDING_CONNECTION_LOST },
	{ FINDING_IO_ERRORS, FINDING_PROTOCOL_ERROR },
	{ FINDING_IO_ERRORS, FINDING_CONNECTION_LOST, MEND_CONNECTION },
	{ FINDING_POST_FAILED, FINDING_CONNECTION_LOST, MEND_CONNECTION },
	{ FINDING_UNANSWERED, FINDING_CONNECTION_LOST },
	{ FINDING_UNANSWERED, FINDING_CONNECT_STUCK },
	{ FINDING_UNANSWERED, FINDING_PROTOCOL_ERROR },
	{ FINDING_SERVER_THREADS_BUSY, FINDING_SLOW_SERVER },
	{ FINDING_CREDIT_STARVED, FINDING_SLOW_SERVER, MEND_SLOWNESS, true },
	{ FINDING_CREDIT_STARVED, FINDING_SERVER_THREADS_BUSY, MEND_SLOWNESS, true },
	{ FINDING_CREDIT_STARVED, FINDING_SLOW_NETWORK, MEND_SLOWNESS, true },
	{ FINDING_CREDIT_STARVED, FINDING_SLOW_REMOTE, MEND_SLOWNESS, true },
};

static bool may_follow(const struct finding *effect, const struct finding *cause)
{
	const struct connection *ours = effect->connection, *theirs = cause->connection;

	if (cause->severity < SEVERITY_WARNING ||
	    !overlaps(effect->time_ns, effect->end_ns, cause->time_ns, cause->end_ns))
		return false;
	/* These are dated from the start of their requests, which is before the trouble. */
	if (effect->time_ns < cause->time_ns && effect->kind != FINDING_UNANSWERED &&
	    effect->kind != FINDING_SERVER_THREADS_BUSY && effect->kind != FINDING_CREDIT_STARVED)
		return false;
	return !ours || !theirs || ours == theirs;
}

static void find_cause(struct diagnosis *diagnosis, struct finding *effect)
{
	for (size_t rule = 0; rule < ARRAY_SIZE(consequences); rule++) {
		const struct consequence *consequence = &consequences[rule];

		for (unsigned int i = 0;
		     consequence->effect == effect->kind && i < diagnosis->count; i++) {
			const struct finding *cause = &diagnosis->findings[i];

			if (cause->kind != consequence->cause || !may_follow(effect, cause))
				continue;
			effect->caused_by = cause->id;
			if (consequence->explained)
				effect->severity = SEVERITY_INFO;
			if (consequence->advice) {
				free(effect->advice);
				effect->advice = xstrdup(consequence->advice);
			}
			return;
		}
	}
}

static int by_importance(const void *a, const void *b)
{
	const struct finding *left = a, *right = b;

	if (left->severity != right->severity)
		return left->severity > right->severity ? -1 : 1;
	if (!left->caused_by != !right->caused_by)
		return left->caused_by ? 1 : -1;
	if (left->time_ns != right->time_ns)
		return left->time_ns < right->time_ns ? -1 : 1;
	return (left->id > right->id) - (left->id < right->id);
}

static void sort_and_number(struct diagnosis *diagnosis)
{
	unsigned int *new_ids = xzalloc((diagnosis->count + 1) * sizeof(*new_ids));
	struct finding *findings = diagnosis->findings;

	if (diagnosis->count)
		qsort(findings, diagnosis->count, sizeof(*findings), by_importance);
	for (unsigned int i = 0; i < diagnosis->count; i++)
		new_ids[findings[i].id] = i + 1;
	for (unsigned int i = 0; i < diagnosis->count; i++) {
		findings[i].id = i + 1;
		findings[i].caused_by = new_ids[findings[i].caused_by];
	}
	free(new_ids);
}

const struct finding *diagnosis_findings(struct diagnosis *diagnosis, unsigned int *count)
{
	clear_findings(diagnosis);
	outages_report(diagnosis);
	overdue_report(diagnosis);
	slowness_report(diagnosis);
	tallies_report(diagnosis);

	for (unsigned int i = 0; i < diagnosis->count; i++)
		find_cause(diagnosis, &diagnosis->findings[i]);
	sort_and_number(diagnosis);
	*count = diagnosis->count;
	return diagnosis->findings;
}
