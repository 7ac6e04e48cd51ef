// SPDX-License-Identifier: GPL-2.0
/* The metrics of "export", and those that only a live session has. */
#include "output/export.h"
#include "output/top.h"
#include "output/words.h"

static void begin_family(FILE *out, const char *name, const char *help)
{
	fprintf(out, "# HELP rdmatrace_%s %s\n# TYPE rdmatrace_%s gauge\n", name, help, name);
}

static double unix_seconds(const struct recent *recent, s64 time_ns)
{
	return (double)wall_time_ns(recent->total.session, time_ns) / NSEC_PER_SEC;
}

static void write_finding_times(FILE *out, const struct recent *recent)
{
	s64 latest[FINDING_KINDS][SEVERITY_ERROR + 1] = {};

	for (unsigned int i = 0; i < recent->total.finding_count; i++) {
		const struct finding *finding = &recent->total.findings[i];
		s64 *time = &latest[finding->kind][finding->severity];

		*time = max64(*time, recent_last_seen(finding));
	}
	begin_family(out, "finding_timestamp_seconds",
		     "When a finding of this kind was last in effect.");
	for (enum finding_kind kind = 0; kind < FINDING_KINDS; kind++)
		for (enum severity severity = 0; severity <= SEVERITY_ERROR; severity++)
			if (latest[kind][severity])
				fprintf(out,
					"rdmatrace_finding_timestamp_seconds{kind=\"%s\",severity=\"%s\"} %.3f\n",
					finding_kind_name(kind), severity_name(severity),
					unix_seconds(recent, latest[kind][severity]));
}

void top_write_metrics(FILE *out, const struct top_view *view)
{
	const struct recent *recent = view->recent;

	openmetrics_write_families(out, &recent->total);
	write_finding_times(out, recent);
	begin_family(out, "oldest_pending_seconds",
		     "How long the oldest request in flight has waited.");
	fprintf(out, "rdmatrace_oldest_pending_seconds %.9f\n",
		(double)recent->oldest_pending_ns / NSEC_PER_SEC);
	begin_family(out, "requests_stuck_since_start",
		     "Requests that were hung before tracing began.");
	fprintf(out, "rdmatrace_requests_stuck_since_start %llu\n", view->unseen);
	begin_family(out, "update_timestamp_seconds", "When these metrics were taken.");
	fprintf(out, "rdmatrace_update_timestamp_seconds %.3f\n",
		unix_seconds(recent, recent->end_ns));
	openmetrics_write_end(out);
}
