// SPDX-License-Identifier: GPL-2.0
/* Feeds the families of findings, and collects what they found. */
#include <stdlib.h>

#include "analysis/findings/family.h"

/* In the order in which they report, and the reverse of that in which they get a request. */
static const struct finding_family *const families[] = {
	&slowness_family, &overdue_family, &outage_family, &count_family, &reply_family,
	&stall_family, &port_family, &silence_family, &job_family,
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
	for (size_t i = ARRAY_SIZE(families); i-- > 0;)
		if (families[i]->request &&
		    families[i]->request(diagnosis->states[i], diagnosis, request))
			return;
}

static void note_gap(struct diagnosis *diagnosis, const struct signal *signal)
{
	struct interval *gap;

	if (diagnosis->gap_count < GAPS_MAX)
		diagnosis->gaps[diagnosis->gap_count++].start_ns = signal->since_ns;
	gap = &diagnosis->gaps[diagnosis->gap_count - 1];
	gap->start_ns = min64(gap->start_ns, signal->since_ns);
	diagnosis->last_loss_ns = max64(diagnosis->last_loss_ns, signal->time_ns);
	gap->end_ns = diagnosis->last_loss_ns;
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
	for (unsigned int i = 0; i < diagnosis->count; i++)
		finding_release(&diagnosis->findings[i]);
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

const struct finding *diagnosis_findings(struct diagnosis *diagnosis, unsigned int *count)
{
	clear_findings(diagnosis);
	for_each_family(i)
		families[i]->report(diagnosis->states[i], diagnosis);
	relate_findings(diagnosis);
	*count = diagnosis->count;
	return diagnosis->findings;
}
