// SPDX-License-Identifier: GPL-2.0
/*
 * No label holds an address or a name from a host, so the number of series does
 * not grow with the trace. A counter's family is named with its "_total", which
 * is what promtool and node_exporter's textfile collector require.
 */
#include "output/export.h"
#include "output/safe.h"
#include "output/words.h"

/* Indexes for round_bound(): 1 us to 100 s. */
#define FIRST_BOUND	9
#define LAST_BOUND	33

void openmetrics_family(FILE *out, const char *name, const char *type, const char *help)
{
	fprintf(out, "# HELP rdmatrace_%s %s\n# TYPE rdmatrace_%s %s\n", name, help, name, type);
}

void openmetrics_label(struct phrase *labels, const char *name, const char *value)
{
	struct safe_text text = escaped(value);

	phrase_add(labels, "%s%s=\"", *labels->text ? "," : "", name);
	for (const char *at = text.text; *at; at++)
		phrase_add(labels, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
	phrase_add(labels, "\"");
}

static struct phrase protocol_labels(enum protocol_id protocol)
{
	struct phrase labels = {};

	openmetrics_label(&labels, "protocol", protocol_name(protocol));
	return labels;
}

static struct phrase operation_labels(const struct group *operation)
{
	struct phrase labels = protocol_labels(operation->key.number);

	openmetrics_label(&labels, "op", operation->key.name);
	return labels;
}

static void put_count(FILE *out, const char *name, const struct phrase *labels, u64 count)
{
	fprintf(out, "rdmatrace_%s{%s} %llu\n", name, labels->text, count);
}

static void put_histogram(FILE *out, const char *name, const struct phrase *labels,
			  const struct histogram *histogram)
{
	for (unsigned int i = FIRST_BOUND; i <= LAST_BOUND; i++) {
		s64 bound = round_bound(i);

		fprintf(out, "rdmatrace_%s_bucket{%s,le=\"%g%s\"} %llu\n", name, labels->text,
			(double)bound / NSEC_PER_SEC, bound >= NSEC_PER_SEC ? ".0" : "",
			histogram_count_to(histogram, bound));
	}
	fprintf(out, "rdmatrace_%s_bucket{%s,le=\"+Inf\"} %llu\n", name, labels->text,
		histogram->count);
	fprintf(out, "rdmatrace_%s_sum{%s} %.9f\n", name, labels->text,
		(double)histogram->sum / NSEC_PER_SEC);
	fprintf(out, "rdmatrace_%s_count{%s} %llu\n", name, labels->text, histogram->count);
}

/* A count at some offset in a struct. */
struct metric {
	const char *name, *type, *help;
	size_t offset;
};

static u64 metric_value(const struct metric *metric, const void *object)
{
	u64 value;

	memcpy(&value, (const char *)object + metric->offset, sizeof(value));
	return value;
}

static void write_operations(FILE *out, const struct statistics *statistics)
{
	static const struct metric metrics[] = {
		{ "requests_total", "counter", "Requests that ended, well or badly.",
		  offsetof(struct tally, completed) },
		{ "request_errors_total", "counter",
		  "Requests that the transport or the disk failed.",
		  offsetof(struct tally, errors) },
		{ "retransmits_total", "counter", "Times that a request was sent again.",
		  offsetof(struct tally, retransmits) },
		{ "transferred_bytes_total", "counter", "Data that completed requests carried.",
		  offsetof(struct tally, bytes) },
		{ "requests_pending", "gauge", "Requests that have not ended.",
		  offsetof(struct tally, pending) },
	};

	for (const struct metric *metric = metrics; metric < metrics + ARRAY_SIZE(metrics);
	     metric++) {
		openmetrics_family(out, metric->name, metric->type, metric->help);
		for_each_group(operation, statistics->operations) {
			struct phrase labels = operation_labels(operation);
			u64 value = metric_value(metric, &operation->tally);

			if (known((s64)value))
				put_count(out, metric->name, &labels, value);
		}
	}

	openmetrics_family(out, "request_duration_seconds", "histogram",
			   "Latency of completed requests.");
	for_each_group(operation, statistics->operations) {
		struct phrase labels = operation_labels(operation);

		put_histogram(out, "request_duration_seconds", &labels, &operation->tally.latency);
	}
}

static void write_stage_totals(FILE *out, const struct statistics *statistics)
{
	openmetrics_family(out, "stage_seconds_total", "counter",
			   "Time that requests spent in a stage.");
	for_each_group(operation, statistics->operations) {
		for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
			if (operation->stages[stage].count)
				fprintf(out,
					"rdmatrace_stage_seconds_total{%s,stage=\"%s\"} %.9f\n",
					operation_labels(operation).text, stage_name(stage),
					(double)operation->stages[stage].sum / NSEC_PER_SEC);
		}
	}
}

/* Over all of a protocol's operations: a histogram for each would be thousands of series. */
static void write_stage_histogram(FILE *out, const struct statistics *statistics,
				  enum protocol_id protocol, enum stage stage)
{
	struct phrase labels = protocol_labels(protocol);
	struct histogram all = {};

	for_each_group(operation, statistics->operations) {
		if (operation->key.number == protocol)
			histogram_merge(&all, &operation->stages[stage]);
	}
	openmetrics_label(&labels, "stage", stage_name(stage));
	if (all.count)
		put_histogram(out, "stage_duration_seconds", &labels, &all);
	histogram_clear(&all);
}

static void write_connections(FILE *out, const struct summary *summary)
{
	u64 states[PROTOCOL_COUNT][CONNECTION_CLOSED + 1] = {}, reconnects[PROTOCOL_COUNT] = {};
	bool seen[PROTOCOL_COUNT] = {};

	for_each_connection(connection, summary) {
		seen[connection->protocol] = true;
		states[connection->protocol][connection->state]++;
		reconnects[connection->protocol] += connection->reconnects;
	}
	openmetrics_family(out, "connections", "gauge", "Connections seen, by their latest state.");
	for (enum protocol_id protocol = 0; protocol < PROTOCOL_COUNT; protocol++) {
		for (unsigned int state = 0; seen[protocol] && state <= CONNECTION_CLOSED;
		     state++) {
			struct phrase labels = protocol_labels(protocol);

			openmetrics_label(&labels, "state", connection_state_name(state));
			put_count(out, "connections", &labels, states[protocol][state]);
		}
	}
	openmetrics_family(out, "reconnects_total", "counter",
			   "Times that a connection was made again.");
	for (enum protocol_id protocol = 0; protocol < PROTOCOL_COUNT; protocol++) {
		struct phrase labels = protocol_labels(protocol);

		if (seen[protocol])
			put_count(out, "reconnects_total", &labels, reconnects[protocol]);
	}
}

static void write_mrs(FILE *out, const struct session *session)
{
	static const struct metric metrics[] = {
		{ "mr_registrations_total", "counter", "Memory regions registered.",
		  offsetof(struct mr_totals, registered) },
		{ "mr_waits_total", "counter", "Times that a request found no free memory region.",
		  offsetof(struct mr_totals, waits) },
		{ "mrs_held", "gauge", "Memory regions registered and not yet released.",
		  offsetof(struct mr_totals, held_now) },
	};

	for (const struct metric *metric = metrics; metric < metrics + ARRAY_SIZE(metrics);
	     metric++) {
		openmetrics_family(out, metric->name, metric->type, metric->help);
		for (enum protocol_id protocol = 0; protocol < PROTOCOL_COUNT; protocol++) {
			const struct mr_totals *mrs = session_mrs(session, protocol);
			struct phrase labels = protocol_labels(protocol);

			if (mrs_seen(mrs))
				put_count(out, metric->name, &labels, metric_value(metric, mrs));
		}
	}
}

/* Zeroes too, so that an alert can see a series rise. */
static void write_findings(FILE *out, const struct summary *summary)
{
	u64 counts[FINDING_KINDS][SEVERITY_ERROR + 1] = {};

	for (unsigned int i = 0; i < summary->finding_count; i++)
		counts[summary->findings[i].kind][summary->findings[i].severity]++;
	openmetrics_family(out, "findings", "gauge", "Incidents found.");
	for (enum finding_kind kind = 0; kind < FINDING_KINDS; kind++) {
		for (enum severity severity = 0; severity <= SEVERITY_ERROR; severity++)
			fprintf(out, "rdmatrace_findings{kind=\"%s\",severity=\"%s\"} %llu\n",
				finding_kind_name(kind), severity_name(severity),
				counts[kind][severity]);
	}
}

static void write_single(FILE *out, const char *name, const char *type, const char *help, u64 value)
{
	openmetrics_family(out, name, type, help);
	fprintf(out, "rdmatrace_%s %llu\n", name, value);
}

void openmetrics_write_families(FILE *out, const struct summary *summary)
{
	write_operations(out, &summary->statistics);
	write_stage_totals(out, &summary->statistics);
	openmetrics_family(out, "stage_duration_seconds", "histogram",
			   "Time that one request spent in a stage.");
	for (enum protocol_id protocol = 0; protocol < PROTOCOL_COUNT; protocol++) {
		for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
			write_stage_histogram(out, &summary->statistics, protocol, stage);
	}
	write_connections(out, summary);
	write_mrs(out, summary->session);
	write_findings(out, summary);
	write_single(out, "events_total", "counter", "Trace events read.", summary->events);
	write_single(out, "events_lost_total", "counter", "Trace events lost, at the least.",
		     summary->lost_events);
	write_single(out, "event_gaps_total", "counter", "Gaps in the trace.", summary->lost_gaps);
	write_single(out, "partial", "gauge", "1 if not all could be read.", summary->partial);
}

void openmetrics_write_end(FILE *out)
{
	fputs("# EOF\n", out);
}

static void openmetrics_end(struct export *export)
{
	openmetrics_write_families(export->out, export->summary);
	openmetrics_write_end(export->out);
}

const struct export_format openmetrics_format = {
	.name = "openmetrics",
	.end = openmetrics_end,
};
