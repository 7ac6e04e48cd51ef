// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "output/tables.h"
#include "output/words.h"

#define TALLY_COLUMNS	">done|>failed|>pending|>resent|>data|>p50|>p99|>max|worst stage"
#define BAR_WIDTH	40
/* An operation's stages are listed if it took at least this part of all time. */
#define STAGES_SHARE_MIN	0.05

static void add_tally(struct text_table *table, const struct tally *tally)
{
	table_count(table, tally->completed);
	table_count(table, tally->errors);
	table_count(table, tally->pending);
	table_count(table, tally->retransmits);
	table_text(table, format_bytes(tally->bytes).text);
	table_duration(table, histogram_percentile(&tally->latency, 50));
	table_duration(table, histogram_percentile(&tally->latency, 99));
	table_duration(table, histogram_max(&tally->latency));
	table_text(table, longest_stage_name(tally->stage_sum_ns));
}

static void add_number(struct text_table *table, s64 number)
{
	table_text(table, known(number) && number >= 0 ? format_count(number).text : NULL);
}

static bool is_troubled(const struct connection *connection)
{
	return connection->reconnects || connection->state == CONNECTION_LOST ||
	       connection->state == CONNECTION_CONNECTING;
}

struct connection_row {
	const struct connection *connection;
	const struct tally *tally;
};

static int by_connection_number(const void *left, const void *right)
{
	const struct connection_row *a = left, *b = right;

	return a->connection->number < b->connection->number ? -1 : 1;
}

static int by_interest(const void *left, const void *right)
{
	const struct connection_row *a = left, *b = right;

	if (is_troubled(a->connection) != is_troubled(b->connection))
		return is_troubled(a->connection) ? -1 : 1;
	if (a->tally->completed != b->tally->completed)
		return a->tally->completed > b->tally->completed ? -1 : 1;
	return by_connection_number(left, right);
}

static void add_life(struct text_table *table, const struct connection *connection)
{
	bool ended = known(connection->closed_ns) && connection->state != CONNECTION_UP;
	bool began = known(connection->opened_ns);
	char *text;

	if (began && ended)
		text = xasprintf("%s after %s", connection_state_name(connection->state),
				 format_duration(time_between(connection->opened_ns,
							      connection->closed_ns)).text);
	else if (ended || (began && connection->state == CONNECTION_UP))
		text = xasprintf("%s %s %s", connection_state_name(connection->state),
				 ended ? "at" : "since",
				 format_moment(ended ? connection->closed_ns :
						       connection->opened_ns).text);
	else
		text = xstrdup(connection_state_name(connection->state));
	table_text(table, text);
	free(text);
}

static void add_connection(struct text_table *table, const struct connection_row *row)
{
	const struct connection *connection = row->connection;
	const char *client = connection->client_device, *server = connection->server_device;
	char *devices = xasprintf("%s -> %s", client ?: "?", server ?: "?");

	table_name(table, connection_name(connection).text);
	table_name(table, connection->label ?: protocol_name(connection->protocol));
	table_name(table, client || server ? devices : NULL);
	table_count(table, row->tally->completed);
	add_number(table, connection->in_flight_peak);
	add_number(table, connection->credits);
	table_count(table, connection->reconnects);
	add_life(table, connection);
	free(devices);
}

unsigned int tabulate_connections(struct text_table *table, const struct summary *summary,
				  unsigned int limit)
{
	static const struct tally idle;
	struct connection_row *rows;
	unsigned int count = 0;

	for_each_connection(connection, summary)
		count++;
	rows = xreallocarray(NULL, count, sizeof(*rows));
	count = 0;
	for_each_connection(connection, summary) {
		rows[count].connection = connection;
		rows[count++].tally = statistics_connection(&summary->statistics, connection) ?:
				      &idle;
	}
	limit = min64(limit, count);
	qsort(rows, count, sizeof(*rows), by_interest);
	qsort(rows, limit, sizeof(*rows), by_connection_number);

	table_columns(table, "connection|carries|devices|>done|>peak|>credits|>reconnects|state");
	for (unsigned int i = 0; i < limit; i++)
		add_connection(table, &rows[i]);
	free(rows);
	return count - limit;
}

bool mixes_protocols(const struct statistics *statistics)
{
	for_each_group(operation, statistics->operations) {
		if (operation->key.number != statistics->operations->key.number)
			return true;
	}
	return false;
}

struct operation_name operation_name(const struct group *operation, bool with_protocol)
{
	struct operation_name name;

	snprintf(name.text, sizeof(name.text), "%s%s%s",
		 with_protocol ? protocol_name(operation->key.number) : "",
		 with_protocol ? " " : "", operation->key.name);
	return name;
}

void tabulate_operations(struct text_table *table, const struct statistics *statistics)
{
	bool mixed = mixes_protocols(statistics);

	table_columns(table, "op|" TALLY_COLUMNS);
	for_each_group(operation, statistics->operations) {
		table_text(table, operation_name(operation, mixed).text);
		add_tally(table, &operation->tally);
	}
}

static void add_stages(struct text_table *table, const struct group *operation, const char *name)
{
	for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
		const struct histogram *times = &operation->stages[stage];

		if (!times->count)
			continue;
		table_text(table, name);
		table_text(table, stage_name(stage));
		table_text(table, format_share(times->sum, operation->tally.latency.sum).text);
		table_count(table, times->count);
		table_duration(table, histogram_percentile(times, 50));
		table_duration(table, histogram_percentile(times, 99));
		table_duration(table, times->max);
		table_text(table, stage_meaning(stage));
		name = "";
	}
}

unsigned int tabulate_stages(struct text_table *table, const struct statistics *statistics)
{
	double protocol_ns[PROTOCOL_COUNT] = {};
	bool mixed = mixes_protocols(statistics);
	unsigned int left_out = 0;

	for_each_group(operation, statistics->operations)
		protocol_ns[operation->key.number] += (double)operation->tally.latency.sum;
	table_columns(table, "op|stage|>share|>count|>p50|>p99|>max|time spent");
	for_each_group(operation, statistics->operations) {
		const struct histogram *latency = &operation->tally.latency;

		if ((double)latency->sum >= STAGES_SHARE_MIN * protocol_ns[operation->key.number])
			add_stages(table, operation, operation_name(operation, mixed).text);
		else
			left_out += latency->count > 0;
	}
	return left_out;
}

static void add_bar(struct text_table *table, u64 count, u64 most)
{
	char bar[BAR_WIDTH + 1] = {};

	memset(bar, '#', count ? max64(1, (s64)(count * BAR_WIDTH / most)) : 0);
	table_text(table, bar);
}

void tabulate_latency(struct text_table *table, const struct histogram *latency)
{
	u64 counts[ROUND_BOUNDS] = {}, below = 0, most = 1;
	unsigned int last = 0;

	for (unsigned int i = 0; i < ROUND_BOUNDS && below < latency->count; i++) {
		counts[i] = histogram_count_to(latency, round_bound(i)) - below;
		below += counts[i];
		most = max64((s64)most, (s64)counts[i]);
		last = i;
	}

	table_columns(table, ">up to|>count||");
	for (unsigned int i = 0; latency->count && i <= last; i++) {
		/* Of a run of empty rows, only the last is needed. */
		if (!counts[i] && (!table_rows(table) || !counts[i + 1]))
			continue;
		table_text(table, format_round_duration(round_bound(i)).text);
		table_count(table, counts[i]);
		add_bar(table, counts[i], most);
	}
}

void tabulate_mrs(struct text_table *table, const struct session *session)
{
	table_columns(table, "protocol|>created|>registered|>released|>held at end|>peak|"
			     ">mean hold|>max hold|>waits");
	for (enum protocol_id protocol = 0; protocol < PROTOCOL_COUNT; protocol++) {
		const struct mr_totals *mrs = session_mrs(session, protocol);

		if (!mrs_seen(mrs))
			continue;
		table_text(table, protocol_name(protocol));
		table_count(table, mrs->created);
		table_count(table, mrs->registered);
		table_count(table, mrs->released);
		table_count(table, mrs->held_now);
		table_count(table, mrs->held_peak);
		table_duration(table, mrs->timed ? mrs->held_sum_ns / (s64)mrs->timed : UNKNOWN);
		table_duration(table, mrs->timed ? mrs->held_max_ns : UNKNOWN);
		table_count(table, mrs->waits);
	}
}

void tabulate_groups(struct text_table *table, const struct statistics *statistics)
{
	table_columns(table, group_by_name(statistics->by));
	table_columns(table, TALLY_COLUMNS);
	for_each_group(group, statistics->groups) {
		struct connection_name name = group_name(group);

		table_name(table, *name.text ? name.text : "(unknown)");
		add_tally(table, &group->tally);
	}
}

static void add_interval_start(struct text_table *table, const struct summary *summary, s64 start_ns)
{
	struct wall_time wall = format_wall_time(summary->session, start_ns);
	bool fine = summary->statistics.interval_ns % NSEC_PER_MSEC;

	table_text(table, (fine ? format_timestamp(start_ns) : format_moment(start_ns)).text);
	if (known(wall_time_ns(summary->session, 0)))
		table_text(table, *wall.text ? strchr(wall.text, ' ') + 1 : NULL);
}

void tabulate_intervals(struct text_table *table, const struct summary *summary)
{
	s64 expected = UNKNOWN;

	table_columns(table, known(wall_time_ns(summary->session, 0)) ? ">from|time" : ">from");
	table_columns(table, TALLY_COLUMNS);
	for_each_group(interval, summary->statistics.intervals) {
		/* One row stands for a whole idle stretch. */
		if (known(expected) && expected < interval->key.number) {
			add_interval_start(table, summary, expected);
			table_count(table, 0);
			table_end_row(table);
		}
		add_interval_start(table, summary, interval->key.number);
		add_tally(table, &interval->tally);
		expected = add_saturating(interval->key.number, summary->statistics.interval_ns);
	}
}

static void add_requests(struct text_table *table, const struct slowest *slowest)
{
	for (unsigned int i = 0; i < slowest->count; i++) {
		const struct request *request = &slowest->requests[i];

		table_text(table, request_id(request).text);
		table_text(table, request->op);
		table_text(table, format_timestamp(request->start_ns).text);
		table_text(table, format_request_duration(request).text);
		table_text(table, request_stage_name(request));
		table_text(table, request_result(request).text);
	}
}

void tabulate_slowest(struct text_table *table, const struct summary *summary)
{
	table_columns(table, "id|op|>start|>latency|worst stage|result");
	add_requests(table, &summary->slowest);
	add_requests(table, &summary->oldest);
}
