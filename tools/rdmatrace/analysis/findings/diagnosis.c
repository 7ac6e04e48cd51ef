// SPDX-License-Identifier: GPL-2.0
/* Feeds the families of findings, then relates and orders what they found. */
#include <stdlib.h>

#include "analysis/findings/family.h"

/* In the order in which they are offered each request. */
static const struct finding_family *const families[] = {
	&count_family, &outage_family, &overdue_family, &slowness_family,
};

#define for_each_family(i)	for (size_t (i) = 0; (i) < ARRAY_SIZE(families); (i)++)

void *family_state(const struct diagnosis *diagnosis, const struct finding_family *family)
{
	size_t i = 0;

	while (families[i] != family)
		i++;
	return diagnosis->states[i];
}

static void on_request(struct observer *observer, const struct request *request)
{
	struct diagnosis *diagnosis = container_of(observer, struct diagnosis, observer);

	/* These are asked for afresh with each report. */
	if (request->outcome == OUTCOME_PENDING)
		return;
	diagnosis->any_completed = true;
	for_each_family(i)
		if (families[i]->request &&
		    families[i]->request(diagnosis->states[i], diagnosis, request))
			return;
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
	for_each_family(i)
		if (families[i]->signal)
			families[i]->signal(diagnosis->states[i], signal);
}

static void on_measurement(struct observer *observer, const struct measurement *measurement)
{
	struct diagnosis *diagnosis = container_of(observer, struct diagnosis, observer);

	for_each_family(i)
		if (families[i]->measurement)
			families[i]->measurement(diagnosis->states[i], measurement);
}

struct diagnosis *diagnosis_new(struct session *session, const struct thresholds *thresholds)
{
	struct diagnosis *diagnosis = xzalloc(sizeof(*diagnosis));

	diagnosis->observer.request = on_request;
	diagnosis->observer.signal = on_signal;
	diagnosis->observer.measurement = on_measurement;
	diagnosis->session = session;
	diagnosis->thresholds = *thresholds;
	diagnosis->states = xzalloc(ARRAY_SIZE(families) * sizeof(void *));
	for_each_family(i)
		diagnosis->states[i] = xzalloc(families[i]->size);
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
		for (unsigned int j = 0; j < finding->who_count; j++)
			free(finding->who[j].name);
	}
	diagnosis->count = 0;
}

void diagnosis_free(struct diagnosis *diagnosis)
{
	clear_findings(diagnosis);
	free(diagnosis->findings);
	for_each_family(i) {
		families[i]->clear(diagnosis->states[i]);
		free(diagnosis->states[i]);
	}
	free(diagnosis->states);
	free(diagnosis);
}

static bool may_follow(const struct finding *effect, const struct finding *cause)
{
	const struct connection *ours = effect->connection, *theirs = cause->connection;

	if (cause->severity < SEVERITY_WARNING ||
	    !overlaps(effect->time_ns, effect->end_ns, cause->time_ns, cause->end_ns))
		return false;
	if (effect->time_ns < cause->time_ns && !finding_info(effect->kind)->dated_early)
		return false;
	return !ours || !theirs || ours == theirs;
}

static void find_cause(struct diagnosis *diagnosis, struct finding *effect)
{
	const struct origin *origin = finding_info(effect->kind)->follows;

	for (; origin && origin->kind != FINDING_KINDS; origin++) {
		for (unsigned int i = 0; i < diagnosis->count; i++) {
			const struct finding *cause = &diagnosis->findings[i];

			if (cause->kind != origin->kind || !may_follow(effect, cause))
				continue;
			effect->caused_by = cause->id;
			if (origin->explains)
				effect->severity = SEVERITY_INFO;
			if (origin->advice) {
				free(effect->advice);
				effect->advice = xstrdup(origin->advice);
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
	if (left->kind != right->kind)
		return left->kind < right->kind ? -1 : 1;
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
	for_each_family(i)
		families[i]->report(diagnosis->states[i], diagnosis);

	for (unsigned int i = 0; i < diagnosis->count; i++)
		find_cause(diagnosis, &diagnosis->findings[i]);
	sort_and_number(diagnosis);
	*count = diagnosis->count;
	return diagnosis->findings;
}
