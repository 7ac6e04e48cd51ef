// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "analysis/summary.h"

bool summary_add(struct summary *summary, const struct request *request)
{
	if (!filter_request(&summary->filter, summary->session, request)) {
		summary->left_out++;
		return false;
	}
	statistics_add(&summary->statistics, request);
	if (!(request->flags & REQUEST_OPEN_ENDED))
		slowest_add(request->outcome == OUTCOME_PENDING ? &summary->oldest : &summary->slowest,
			    request);
	return true;
}

void summary_measure(struct summary *summary, const struct measurement *measurement)
{
	if (filter_times(&summary->filter, summary->session, measurement->since_ns,
			 measurement->time_ns))
		series_add(&summary->measurements, measurement);
}

static void total_files(struct summary *summary)
{
	summary->partial = session_limit_passed(summary->session);
	summary->events = session_event_count(summary->session);
	summary->only_logs = true;
	summary->lost_gaps = 0;
	summary->lost_events = 0;
	summary->skipped_lines = 0;
	for (unsigned int i = 0; i < session_source_count(summary->session); i++) {
		const struct source_info *info = session_source(summary->session, i)->info;

		summary->only_logs &= info->is_log;
		summary->partial |= !!info->damage;
		summary->lost_gaps += info->lost_gaps;
		summary->lost_events += info->lost_events;
		summary->skipped_lines += info->skipped_lines;
	}
}

/* With no request, times and connections can still choose a fault, such as a failed connect. */
static bool matches_nothing(const struct summary *summary, const struct finding *findings,
			    unsigned int count)
{
	const struct tally *total = &summary->statistics.total;
	const struct filter *filter = &summary->filter;
	struct session *session = summary->session;
	s64 start, end;

	if (total->completed || total->pending || !filter_is_set(filter) ||
	    !session_saw_rdma(session))
		return false;
	filter_window(filter, session, &start, &end);
	if (filter->ops || filter->pid || start > end ||
	    (!filter_connection(filter, NULL) &&
	     !summary_connection_from(summary, session_connections(session))))
		return true;
	for (unsigned int i = 0; i < count; i++) {
		if (findings[i].severity >= SEVERITY_WARNING &&
		    !finding_info(findings[i].kind)->about_recording &&
		    filter_finding(filter, session, &findings[i]))
			return false;
	}
	return true;
}

/* What was not understood may belong to any part of the trace, so no filter hides it. */
static bool is_shown(const struct summary *summary, const struct finding *finding)
{
	return finding->kind == FINDING_BLIND_SPOT ||
	       (!summary->matches_nothing &&
		filter_finding(&summary->filter, summary->session, finding));
}

void summary_settle(struct summary *summary, struct diagnosis *diagnosis)
{
	unsigned int count = 0;
	const struct finding *all = diagnosis ? diagnosis_findings(diagnosis, &count) : NULL;

	summary->matches_nothing = matches_nothing(summary, all, count);
	summary->findings = xreallocarray(summary->findings, count, sizeof(*all));
	summary->finding_count = 0;
	summary->findings_hidden = 0;
	for (unsigned int i = 0; i < count; i++) {
		if (is_shown(summary, &all[i]))
			summary->findings[summary->finding_count++] = all[i];
		else
			summary->findings_hidden += all[i].severity >= SEVERITY_WARNING;
	}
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
	series_clear(&summary->measurements);
	free(summary->findings);
	summary->left_out = 0;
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

/* Requests that hang all through a recording, for one, log no event. */
bool summary_lacks_rdma(const struct summary *summary)
{
	for (unsigned int i = 0; i < summary->finding_count; i++) {
		if (summary->findings[i].severity >= SEVERITY_WARNING &&
		    summary->findings[i].kind != FINDING_EVENTS_LOST)
			return false;
	}
	return !session_saw_rdma(summary->session) || summary->only_logs;
}

struct connection *summary_connection_from(const struct summary *summary,
					   struct connection *connection)
{
	while (connection &&
	       (connection->same_as || !filter_connection(&summary->filter, connection)))
		connection = connection->next;
	return connection;
}
