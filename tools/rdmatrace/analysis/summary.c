// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "analysis/summary.h"

bool summary_add(struct summary *summary, const struct request *request)
{
	if (!filter_request(&summary->filter, summary->session, request))
		return false;
	statistics_add(&summary->statistics, request);
	if (request->outcome != OUTCOME_PENDING)
		slowest_add(&summary->slowest, request);
	else if (!(request->flags & REQUEST_OPEN_ENDED))
		slowest_add(&summary->oldest, request);
	return true;
}

static void total_files(struct summary *summary)
{
	summary->partial = session_limit_passed(summary->session);
	summary->events = session_event_count(summary->session);
	summary->lost_gaps = 0;
	summary->lost_events = 0;
	summary->skipped_lines = 0;
	for (unsigned int i = 0; i < session_source_count(summary->session); i++) {
		const struct source_info *info = session_source(summary->session, i)->info;

		summary->partial |= !!info->damage;
		summary->lost_gaps += info->lost_gaps;
		summary->lost_events += info->lost_events;
		summary->skipped_lines += info->skipped_lines;
	}
}

/* A symptom can be dated before its cause, but is best read after it. */
static void put_causes_first(struct finding *findings, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		for (unsigned int j = i + 1; findings[i].caused_by && j < count; j++) {
			struct finding cause = findings[j];

			if (cause.id != findings[i].caused_by ||
			    cause.severity != findings[i].severity)
				continue;
			memmove(&findings[i + 1], &findings[i], (j - i) * sizeof(*findings));
			findings[i] = cause;
		}
	}
}

void summary_settle(struct summary *summary, struct diagnosis *diagnosis)
{
	unsigned int count = 0;
	const struct finding *all = diagnosis ? diagnosis_findings(diagnosis, &count) : NULL;

	summary->findings = xreallocarray(summary->findings, count, sizeof(*all));
	summary->finding_count = 0;
	summary->findings_hidden = 0;
	for (unsigned int i = 0; i < count; i++) {
		if (filter_finding(&summary->filter, summary->session, &all[i]))
			summary->findings[summary->finding_count++] = all[i];
		else
			summary->findings_hidden += all[i].severity >= SEVERITY_WARNING;
	}
	put_causes_first(summary->findings, summary->finding_count);
	statistics_settle(&summary->statistics);
	slowest_settle(&summary->slowest);
	slowest_settle(&summary->oldest);
	total_files(summary);
}

void summary_clear(struct summary *summary)
{
	statistics_clear(&summary->statistics);
	slowest_clear(&summary->slowest);
	slowest_clear(&summary->oldest);
	free(summary->findings);
	summary->findings = NULL;
	summary->finding_count = 0;
}

unsigned int summary_count_findings(const struct summary *summary, enum severity severity)
{
	unsigned int count = 0;

	for (unsigned int i = 0; i < summary->finding_count; i++)
		count += summary->findings[i].severity >= severity;
	return count;
}

struct connection *summary_connection_from(const struct summary *summary,
					   struct connection *connection)
{
	while (connection &&
	       (connection->same_as || !filter_connection(&summary->filter, connection)))
		connection = connection->next;
	return connection;
}
