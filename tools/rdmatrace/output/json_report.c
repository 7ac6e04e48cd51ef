// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "output/json.h"
#include "output/json_build.h"
#include "output/ranks.h"
#include "output/safe.h"
#include "output/verdict.h"

static json_object *histogram_json(const struct histogram *histogram)
{
	json_object *object = json_new_object();

	json_set(object, "count", json_count(histogram->count));
	json_set(object, "min", histogram->count ? json_number(histogram->min) : NULL);
	json_set(object, "p50", json_number(histogram_percentile(histogram, 50)));
	json_set(object, "p90", json_number(histogram_percentile(histogram, 90)));
	json_set(object, "p99", json_number(histogram_percentile(histogram, 99)));
	json_set(object, "max", json_number(histogram_max(histogram)));
	json_set(object, "sum", histogram->count ? json_number(histogram->sum) : NULL);
	return object;
}

static json_object *with_tally(json_object *row, const struct tally *tally)
{
	json_set(row, "completed", json_count(tally->completed));
	json_set(row, "pending", json_count(tally->pending));
	json_set(row, "errors", json_count(tally->errors));
	json_set(row, "retransmits", json_count(tally->retransmits));
	json_set(row, "bytes", json_number(tally->bytes));
	json_set(row, "latency_ns", histogram_json(&tally->latency));
	json_set(row, "worst_stage", json_word(longest_stage_name(tally->stage_sum_ns)));
	return row;
}

static json_object *operation_json(const struct group *operation)
{
	json_object *row = json_new_object(), *stages = json_new_object();

	json_set(row, "protocol", json_word(protocol_name(operation->key.number)));
	json_set(row, "op", json_word(operation->key.name));
	with_tally(row, &operation->tally);
	for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
		if (operation->stages[stage].count)
			json_set(stages, stage_name(stage),
				 histogram_json(&operation->stages[stage]));
	}
	json_set(row, "stages", stages);
	return row;
}

static json_object *end_json(const struct address *address, const char *device)
{
	json_object *end = json_new_object();

	json_set(end, "address", json_name(address->host));
	json_set(end, "port", address->port ? json_count(address->port) : NULL);
	json_set(end, "device", json_name(device));
	return end;
}

static json_object *connection_json(const struct summary *summary, struct connection *connection)
{
	static const struct tally idle = { .bytes = UNKNOWN };
	json_object *row = json_new_object();

	json_set(row, "id", json_count(connection->number));
	json_set(row, "name", json_name(connection_name(connection).text));
	json_set(row, "protocol", json_word(protocol_name(connection->protocol)));
	json_set(row, "label", json_name(connection->label));
	json_set(row, "sides", json_word(side_name(connection->sides)));
	json_set(row, "client", end_json(&connection->client, connection->client_device));
	json_set(row, "server", end_json(&connection->server, connection->server_device));
	json_set(row, "qp_number", json_number(connection->qp_number));
	json_set(row, "state", json_word(connection_state_name(connection->state)));
	json_set(row, "opened_ns", json_number(connection->opened_ns));
	json_set(row, "closed_ns", json_number(connection->closed_ns));
	json_set(row, "reconnects", json_count(connection->reconnects));
	json_set(row, "credits", json_number(connection->credits));
	json_set(row, "in_flight_peak", json_number(connection->in_flight_peak));
	return with_tally(row, statistics_connection(&summary->statistics, connection) ?: &idle);
}

static json_object *mrs_json(const struct session *session)
{
	json_object *protocols = json_new_object();

	for (enum protocol_id protocol = 0; protocol < PROTOCOL_COUNT; protocol++) {
		const struct mr_totals *mrs = session_mrs(session, protocol);
		json_object *row, *held;

		if (!mrs_seen(mrs))
			continue;
		held = json_new_object();
		json_set(held, "count", json_count(mrs->timed));
		json_set(held, "max", mrs->timed ? json_number(mrs->held_max_ns) : NULL);
		json_set(held, "sum", mrs->timed ? json_number(mrs->held_sum_ns) : NULL);
		row = json_new_object();
		json_set(row, "created", json_count(mrs->created));
		json_set(row, "destroyed", json_count(mrs->destroyed));
		json_set(row, "registered", json_count(mrs->registered));
		json_set(row, "released", json_count(mrs->released));
		json_set(row, "held_at_end", json_count(mrs->held_now));
		json_set(row, "held_peak", json_count(mrs->held_peak));
		json_set(row, "waits", json_count(mrs->waits));
		json_set(row, "held_ns", held);
		json_set(protocols, protocol_name(protocol), row);
	}
	return protocols;
}

static json_object *coverage_json(struct session *session)
{
	json_object *coverage = json_new_object(), *families = json_new_array();
	enum side sides = sides_recorded(session);
	unsigned int count;
	const struct coverage *family = session_coverage(session, &count);

	for (; count; count--, family++) {
		json_object *row = json_new_object();

		json_set(row, "protocol", json_word(protocol_name(family->protocol)));
		json_set(row, "name", json_word(family->name));
		json_set(row, "side", json_word(side_name(family->side)));
		json_set(row, "stock", json_flag(!family->ours));
		json_set(row, "present", json_flag(family->present));
		json_set(row, "events", json_word(family->events));
		json_set(row, "adds", json_word(family->adds));
		json_append(families, row);
	}
	json_set(coverage, "rdma", json_flag(session_saw_rdma(session)));
	json_set(coverage, "client", json_flag(sides & SIDE_CLIENT));
	json_set(coverage, "server", json_flag(sides & SIDE_SERVER));
	json_set(coverage, "families", families);
	return coverage;
}

static json_object *source_json(const struct placed_source *source)
{
	static const char *const clocks[] = {
		[CLOCK_NANOSECONDS] = "nanoseconds",
		[CLOCK_TICKS] = "ticks",
		[CLOCK_ORDER_ONLY] = "order",
	};
	const struct host *host = source->host;
	json_object *row = json_new_object(), *facts = json_new_array();

	for (const struct fact *fact = host->facts; fact; fact = fact->next) {
		json_object *pair = json_new_object();

		json_set(pair, "name", json_name(fact->name));
		json_set(pair, "value", json_word(redact_recorded(fact->value).text));
		json_append(facts, pair);
	}
	json_set(row, "file", json_name(source->info->name));
	json_set(row, "format", json_word(source->info->format));
	json_set(row, "kernel", json_word(host_fact(host, "kernel") ?: source->info->kernel));
	json_set(row, "events", json_count(source->info->events));
	json_set(row, "skipped_lines", json_count(source->info->skipped_lines));
	json_set(row, "missing_events", json_count(source->info->missing_events));
	json_set(row, "damage", json_name(source->info->damage));
	json_set(row, "clock", json_word(clocks[source->info->clock]));
	json_set(row, "has_time", json_flag(host->has_time));
	json_set(row, "ticks_per_ns",
		 source->ticks_per_ns > 0 ? json_decimal(source->ticks_per_ns, "%.6f") : NULL);
	json_set(row, "clock_offset_ns", json_number(source->clock_offset_ns));
	json_set(row, "clock_error_ns", json_number(source->clock_error_ns));
	json_set(row, "clock_drift_ppm", known(source->clock_offset_ns) ?
		 json_decimal(source->clock_drift_ppm, "%.3f") : NULL);
	json_set(row, "wall_offset_ns", json_number(host->wall_offset_ns));
	json_set(row, "facts", facts);
	return row;
}

static json_object *evidence_json(const struct finding *finding)
{
	json_object *lines = json_new_array();

	for (unsigned int i = 0; i < finding->evidence_count; i++) {
		const struct evidence *evidence = &finding->evidence[i];
		bool timed = known(evidence->time_ns);
		char *line = xasprintf("%s%s%s",
				       timed ? format_timestamp(evidence->time_ns).text : "",
				       timed ? " " : "", evidence->text);

		json_append(lines, json_name(line));
		free(line);
	}
	return lines;
}

static json_object *who_json(const struct finding *finding)
{
	json_object *list = json_new_array();

	for (const struct finding_who *who = finding->who; who < finding->who + finding->who_count;
	     who++) {
		json_object *row = json_new_object();

		json_set(row, "role", json_word(role_name(who->role)));
		json_set(row, "kind", json_word(group_by_name(who->kind)));
		json_set(row, "name", json_name(who->name));
		json_set(row, "share", json_decimal(who->share, "%.3f"));
		json_append(list, row);
	}
	return list;
}

static json_object *finding_json(const struct finding *finding)
{
	const struct connection *connection = connection_resolve(finding->connection);
	json_object *row = json_new_object();

	json_set(row, "id", json_count(finding->id));
	json_set(row, "kind", json_word(finding_kind_name(finding->kind)));
	json_set(row, "severity", json_word(severity_name(finding->severity)));
	json_set(row, "cause", json_word(finding->cause));
	json_set(row, "caused_by", finding->caused_by ? json_count(finding->caused_by) : NULL);
	json_set(row, "time_ns", json_number(finding->time_ns));
	json_set(row, "end_ns", json_number(finding->end_ns));
	json_set(row, "recovered", finding->recovered == RECOVERY_UNKNOWN ? NULL :
		 json_flag(finding->recovered == RECOVERY_YES));
	json_set(row, "connection",
		 connection ? json_name(connection_name(connection).text) : NULL);
	json_set(row, "connection_id", connection ? json_count(connection->number) : NULL);
	json_set(row, "requests", json_count(finding->requests));
	json_set(row, "failed", json_count(finding->failed));
	json_set(row, "pending", json_count(finding->pending));
	json_set(row, "resent", json_count(finding->resent));
	json_set(row, "ran_twice", json_count(finding->ran_twice));
	json_set(row, "worst_request",
		 json_word(*finding->worst.text ? finding->worst.text : NULL));
	json_set(row, "party", json_word(party_name(finding->party)));
	json_set(row, "lost_ns", json_number(finding->lost_ns));
	json_set(row, "pattern", json_word(pattern_name(finding->pattern)));
	json_set(row, "period_ns", json_number(finding->period_ns));
	json_set(row, "who", who_json(finding));
	json_set(row, "summary", json_name(finding->summary));
	json_set(row, "evidence", evidence_json(finding));
	json_set(row, "advice", json_name(finding->advice));
	return row;
}

static void write_head(struct json_document *document, const struct summary *summary)
{
	json_object *loss = json_new_object(), *unread = json_new_array();

	for (unsigned int i = 0; session_unknown_event(summary->session, i); i++)
		json_append(unread, json_word(session_unknown_event(summary->session, i)));
	json_set(loss, "gaps", json_count(summary->lost_gaps));
	json_set(loss, "events", json_count(summary->lost_events));
	json_member(document, "schema", json_count(JSON_SCHEMA));
	json_member(document, "verdict", json_word(verdict_of(summary).word));
	json_member(document, "partial", json_flag(summary->partial));
	json_member(document, "filtered", json_flag(filter_is_set(&summary->filter)));
	json_member(document, "events", json_count(summary->events));
	json_member(document, "loss", loss);
	json_member(document, "unread_events", unread);
	json_member(document, "rpcs_over_tcp", json_count(rpcs_over_tcp(summary->session)));
}

void json_write_findings(struct json_document *document, const struct summary *summary)
{
	json_begin_rows(document, "findings");
	for (unsigned int i = 0; i < summary->finding_count; i++)
		json_row(document, finding_json(&summary->findings[i]));
	json_end_rows(document);
}

static void write_groups(struct json_document *document, const struct summary *summary)
{
	const struct statistics *statistics = &summary->statistics;

	json_member(document, "by", json_word(group_by_name(statistics->by)));
	json_member(document, "groups_folded", json_count(statistics->groups_folded));
	json_begin_rows(document, "groups");
	for_each_group(group, statistics->groups) {
		struct who_name name = who_name(summary->session, group->key, statistics->by);
		json_object *row = json_new_object();

		json_set(row, "key", *name.text ? json_name(name.text) : NULL);
		json_set(row, "lost_ns", json_number(group->lost_ns));
		json_row(document, with_tally(row, &group->tally));
	}
	json_end_rows(document);
}

static void write_statuses(struct json_document *document, const struct statistics *statistics)
{
	const struct status_count *status;

	json_begin_rows(document, "statuses");
	table_for_each(status, &statistics->statuses, entry) {
		json_object *row = json_new_object();

		json_set(row, "status", json_word(status->status));
		json_set(row, "op", json_word(status->op));
		json_set(row, "count", json_count(status->count));
		json_set(row, "meaning", json_word(status_meaning(status)));
		json_row(document, row);
	}
	json_end_rows(document);
}

static void write_intervals(struct json_document *document, const struct statistics *statistics)
{
	json_member(document, "interval_ns", json_number(statistics->interval_ns ?: UNKNOWN));
	json_begin_rows(document, "intervals");
	for_each_group(interval, statistics->intervals) {
		json_object *row = json_new_object();

		json_set(row, "start_ns", json_number(interval->key.number));
		json_row(document, with_tally(row, &interval->tally));
	}
	json_end_rows(document);
}

void json_write_report(FILE *out, const struct summary *summary)
{
	const struct statistics *statistics = &summary->statistics;
	json_object *requests = with_tally(json_new_object(), &statistics->total);
	struct json_document document = { .out = out };
	struct session *session = summary->session;

	write_head(&document, summary);
	json_member(&document, "skipped_lines", json_count(summary->skipped_lines));
	json_member(&document, "start_ns", json_number(session_start_ns(session)));
	json_member(&document, "end_ns", json_number(session_end_ns(session)));
	json_member(&document, "coverage", coverage_json(session));

	json_begin_rows(&document, "hosts");
	for (unsigned int i = 0; i < session_source_count(session); i++)
		json_row(&document, source_json(session_source(session, i)));
	json_end_rows(&document);

	json_set(requests, "both_sides", json_count(statistics->total.both_sides));
	json_member(&document, "requests", requests);

	json_begin_rows(&document, "operations");
	for_each_group(operation, statistics->operations)
		json_row(&document, operation_json(operation));
	json_end_rows(&document);

	json_begin_rows(&document, "connections");
	for_each_connection(connection, summary)
		json_row(&document, connection_json(summary, connection));
	json_end_rows(&document);

	json_member(&document, "memory_regions", mrs_json(session));
	json_write_ranks(&document, session);
	write_statuses(&document, statistics);
	write_groups(&document, summary);
	write_intervals(&document, statistics);
	json_write_findings(&document, summary);
	json_end(&document);
}

void json_write_diagnosis(FILE *out, const struct summary *summary)
{
	struct json_document document = { .out = out };

	write_head(&document, summary);
	json_member(&document, "rdma", json_flag(session_saw_rdma(summary->session)));
	json_write_findings(&document, summary);
	json_end(&document);
}
