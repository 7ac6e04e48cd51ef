// SPDX-License-Identifier: GPL-2.0
/* The metrics of "export", and those that only a live session has. */
#include "output/export.h"
#include "output/top.h"
#include "output/words.h"

static void begin_family(FILE *out, const char *name, const char *help)
{
	openmetrics_family(out, name, "gauge", help);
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

struct place_metric {
	const char *name, *type, *help;
	size_t offset;			/* in struct place_sums */
	bool is_time;
};

#define SUM(member)	offsetof(struct place_sums, member)

static const struct place_metric place_metrics[] = {
	{ "requests_total", "counter", "Requests that ended", SUM(completed) },
	{ "request_errors_total", "counter", "Requests that failed", SUM(errors) },
	{ "retransmits_total", "counter", "Times that a request was sent again", SUM(retransmits) },
	{ "transferred_bytes_total", "counter", "Data that completed requests carried", SUM(bytes) },
	{ "request_seconds_total", "counter", "Latency of the requests that ended, summed",
	  SUM(latency_ns), true },
	{ "requests_pending", "gauge", "Requests that have not ended", SUM(pending) },
	{ "oldest_pending_seconds", "gauge", "How long the oldest request in flight has waited",
	  SUM(oldest_pending_ns), true },
};

/* Prometheus has its own label "job". */
static const struct {
	const char *noun, *label;
} place_words[PLACE_KINDS] = {
	[PLACE_MOUNT] = { "mount", "mount" },
	[PLACE_DISK] = { "disk", "disk" },
	[PLACE_PEER] = { "peer", "peer" },
	[PLACE_JOB] = { "job", "job_id" },
};

/* A name that is cut keeps a hash of the whole: two equal series would void the file. */
#define LABEL_BYTES	200

static struct phrase place_labels(const struct place *place)
{
	const char *name = place->name ?: OTHER_PLACES;
	struct phrase labels = {}, shortened = {};

	if (strlen(name) > LABEL_BYTES) {
		phrase_add(&shortened, "%.*s...%08x", LABEL_BYTES, name,
			   hash_bytes(name, strlen(name)));
		name = shortened.text;
	}
	openmetrics_label(&labels, "protocol", protocol_name(place->protocol));
	openmetrics_label(&labels, "role", side_name(place->side));
	openmetrics_label(&labels, place_words[place->kind].label, name);
	return labels;
}

static void write_place_family(FILE *out, const struct places *places, enum place_kind kind,
			       const struct place_metric *metric)
{
	struct phrase name = {}, help = {};
	const struct place_row *row;
	s64 value;

	phrase_add(&name, "%s_%s", place_words[kind].noun, metric->name);
	phrase_add(&help, "%s, by %s.", metric->help, place_words[kind].noun);
	openmetrics_family(out, name.text, metric->type, help.text);
	table_for_each(row, &places->rows, entry) {
		if (!row->listed || row->place.kind != kind)
			continue;
		memcpy(&value, (const char *)&row->total + metric->offset, sizeof(value));
		fprintf(out, "rdmatrace_%s{%s} ", name.text, place_labels(&row->place).text);
		if (metric->is_time)
			fprintf(out, "%.9f\n", (double)value / NSEC_PER_SEC);
		else
			fprintf(out, "%lld\n", value);
	}
}

static void write_sources(FILE *out, const struct top_sources *sources)
{
	begin_family(out, "source", "1 for where a protocol's requests are taken from.");
	for (unsigned int i = 0; i < sources->count; i++)
		fprintf(out, "rdmatrace_source{protocol=\"%s\",source=\"%s\"} 1\n",
			protocol_name(sources->protocols[i].protocol),
			sources->protocols[i].from_bpf ? "bpf" : "tracefs");
	openmetrics_family(out, "unlisted_requests_total", "counter",
			   "Slow or failed requests that BPF counted, and had no room to list.");
	fprintf(out, "rdmatrace_unlisted_requests_total %llu\n", sources->summed);
	begin_family(out, "unlisted_pending", "Requests in flight that BPF had no room to show.");
	fprintf(out, "rdmatrace_unlisted_pending %llu\n", sources->pending_left_out);
}

void top_write_metrics(FILE *out, const struct top_view *view)
{
	const struct recent *recent = view->recent;

	openmetrics_write_families(out, &recent->total);
	for (enum place_kind kind = 0; kind < PLACE_KINDS; kind++)
		for (size_t i = 0; i < ARRAY_SIZE(place_metrics); i++)
			write_place_family(out, view->places, kind, &place_metrics[i]);
	write_finding_times(out, recent);
	if (view->sources)
		write_sources(out, view->sources);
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
