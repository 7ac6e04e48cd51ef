// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "output/tables.h"
#include "output/words.h"

#define TALLY_COLUMNS	">done|6>failed|5>pending|1>resent|2>data|7>p50|8>p99|3>max|4worst stage"
#define BAR_WIDTH	40
/* An operation's stages are listed if it took at least this part of all time. */
#define STAGES_SHARE_MIN	0.05

static void add_tally(struct text_table *table, const struct tally *tally)
{
	table_number(table, tally->completed);
	table_number(table, tally->errors);
	table_number(table, tally->pending);
	table_number(table, tally->retransmits);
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
	/* What it is sorted by, so that a site's rows need not chase those pointers. */
	bool troubled;
	unsigned int number;
	u64 errors;
	s64 waited_ns;
};

static int by_connection_number(const void *left, const void *right)
{
	const struct connection_row *a = left, *b = right;

	return compare(a->number, b->number);
}

static int by_interest(const void *left, const void *right)
{
	const struct connection_row *a = left, *b = right;

	return compare(b->troubled, a->troubled) ?: compare(b->errors, a->errors) ?:
	       compare(b->waited_ns, a->waited_ns) ?: compare(a->number, b->number);
}

static void add_life(struct text_table *table, const struct session *session,
		     const struct connection *connection)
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
				 format_time(session, ended ? connection->closed_ns :
							      connection->opened_ns, 3).text);
	else
		text = xstrdup(connection_state_name(connection->state));
	table_text(table, text);
	free(text);
}

static void add_connection(struct text_table *table, const struct session *session,
			   const struct connection_row *row)
{
	const struct connection *connection = row->connection;
	const char *client = connection->client_device, *server = connection->server_device;
	char *devices = xasprintf("%s -> %s", client ?: "?", server ?: "?");

	table_name(table, connection_name(connection).text);
	table_name(table, connection->label ?: protocol_name(connection->protocol));
	table_name(table, client || server ? devices : NULL);
	table_number(table, row->tally->completed);
	add_number(table, connection->in_flight_peak);
	add_number(table, connection->credits);
	table_number(table, connection->reconnects);
	add_life(table, session, connection);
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
		const struct tally *tally = statistics_connection(&summary->statistics, connection) ?:
					    &idle;

		rows[count++] = (struct connection_row){
			connection, tally, is_troubled(connection), connection->number, tally->errors,
			tally->latency.sum,
		};
	}
	limit = min64(limit, count);
	qsort(rows, count, sizeof(*rows), by_interest);
	qsort(rows, limit, sizeof(*rows), by_connection_number);

	table_columns(table,
		      "connection|3carries|1devices|5>done|2>peak|2>credits|4>reconnects|state");
	for (unsigned int i = 0; i < limit; i++)
		add_connection(table, summary->session, &rows[i]);
	free(rows);
	return count - limit;
}

bool mixes_protocols(const struct statistics *statistics)
{
	for_each_group(operation, statistics->operations) {
		if (operation->key.number != first_group(&statistics->operations)->key.number)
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

static bool has_trouble(const struct group *operation)
{
	return operation->tally.errors || operation->tally.pending;
}

/* How many operations took more time; or, if @trouble_first, need a look more. */
static unsigned int rank_of(const struct statistics *statistics, const struct group *operation,
			    bool trouble_first)
{
	unsigned int rank = 0;
	bool earlier = true;

	for_each_group(other, statistics->operations) {
		s64 theirs = other->tally.latency.sum, ours = operation->tally.latency.sum;

		earlier &= other != operation;
		if (trouble_first && has_trouble(other) != has_trouble(operation))
			rank += has_trouble(other);
		else
			rank += theirs > ours || (theirs == ours && earlier);
	}
	return rank;
}

unsigned int tabulate_operations(struct text_table *table, const struct statistics *statistics,
				 unsigned int limit)
{
	bool mixed = mixes_protocols(statistics);

	table_columns(table, "op|" TALLY_COLUMNS);
	for_each_group(operation, statistics->operations) {
		if (rank_of(statistics, operation, true) >= limit)
			continue;
		table_text(table, operation_name(operation, mixed).text);
		add_tally(table, &operation->tally);
	}
	return table_count(&statistics->operations) - table_rows(table);
}

unsigned int tabulate_statuses(struct text_table *table, const struct statistics *statistics,
			       unsigned int limit)
{
	const struct status_count *row;

	table_columns(table, "status|op|>count|1>of op|meaning");
	table_for_each(row, &statistics->statuses, entry) {
		s64 completed = 0;

		if (table_rows(table) == limit)
			break;
		for_each_group(operation, statistics->operations)
			completed += operation->key.name == row->op ? operation->tally.completed : 0;
		table_text(table, row->status);
		table_text(table, row->op);
		table_number(table, row->count);
		table_text(table, format_share((s64)row->count, completed).text);
		table_text(table, status_meaning(row));
	}
	return table_count(&statistics->statuses) - table_rows(table);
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
		table_number(table, times->count);
		table_duration(table, histogram_percentile(times, 50));
		table_duration(table, histogram_percentile(times, 99));
		table_duration(table, times->max);
		table_text(table, stage_meaning(stage));
		name = "";
	}
}

unsigned int tabulate_stages(struct text_table *table, const struct statistics *statistics,
			     unsigned int limit)
{
	double protocol_ns[PROTOCOL_COUNT] = {};
	bool mixed = mixes_protocols(statistics);
	unsigned int left_out = 0;

	for_each_group(operation, statistics->operations)
		protocol_ns[operation->key.number] += (double)operation->tally.latency.sum;
	table_columns(table, "op|stage|>share|2>count|4>p50|>p99|3>max|1time spent");
	for_each_group(operation, statistics->operations) {
		const struct histogram *latency = &operation->tally.latency;
		double least = limit == NO_LIMIT ? 0 :
			       STAGES_SHARE_MIN * protocol_ns[operation->key.number];

		if ((double)latency->sum >= least && rank_of(statistics, operation, false) < limit)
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

	table_columns(table, ">up to|>count|1|");
	for (unsigned int i = 0; latency->count && i <= last; i++) {
		/* Of a run of empty rows, only the last is needed. */
		if (!counts[i] && (!table_rows(table) || !counts[i + 1]))
			continue;
		table_text(table, format_round_duration(round_bound(i)).text);
		table_number(table, counts[i]);
		add_bar(table, counts[i], most);
	}
}

void tabulate_mrs(struct text_table *table, const struct session *session)
{
	table_columns(table, "protocol|1>created|>registered|2>released|>held at end|4>peak|"
			     "1>mean hold|3>max hold|5>waits");
	for (enum protocol_id protocol = 0; protocol < PROTOCOL_COUNT; protocol++) {
		const struct mr_totals *mrs = session_mrs(session, protocol);

		if (!mrs_seen(mrs))
			continue;
		table_text(table, protocol_name(protocol));
		table_number(table, mrs->created);
		table_number(table, mrs->registered);
		table_number(table, mrs->released);
		table_number(table, mrs->held_now);
		table_number(table, mrs->held_peak);
		table_duration(table, mrs->timed ? mrs->held_sum_ns / (s64)mrs->timed : UNKNOWN);
		table_duration(table, mrs->timed ? mrs->held_max_ns : UNKNOWN);
		table_number(table, mrs->waits);
	}
}

static void add_group(struct text_table *table, const struct session *session, enum group_by by,
		      const struct group *group)
{
	struct who_name name = who_name(session, group->key, by);

	table_name(table, *name.text ? name.text : "(unknown)");
	if (by == BY_PID)
		table_name(table, group->process);
	table_duration(table, group->lost_ns);
	add_tally(table, &group->tally);
}

void tabulate_groups(struct text_table *table, const struct session *session,
		     const struct statistics *statistics, unsigned int limit)
{
	unsigned int count = table_count(&statistics->groups);
	struct group rest = { .tally.bytes = UNKNOWN };
	char name[64];

	table_columns(table, group_by_name(statistics->by));
	table_columns(table, statistics->by == BY_PID ? "process|>lost" : ">lost");
	table_columns(table, TALLY_COLUMNS);
	for_each_group(group, statistics->groups) {
		if (table_rows(table) < limit || count - 1 == limit) {
			add_group(table, session, statistics->by, group);
			continue;
		}
		tally_merge(&rest.tally, &group->tally);
		rest.lost_ns = add_saturating(rest.lost_ns, group->lost_ns);
	}
	if (table_rows(table) == count)
		return;
	snprintf(name, sizeof(name), "(%s others)", format_count(count - limit).text);
	table_text(table, name);
	if (statistics->by == BY_PID)
		table_text(table, NULL);
	table_duration(table, rest.lost_ns);
	add_tally(table, &rest.tally);
	histogram_clear(&rest.tally.latency);
}

static void add_interval_start(struct text_table *table, const struct summary *summary, s64 start_ns)
{
	bool fine = summary->statistics.interval_ns % NSEC_PER_MSEC;

	table_text(table, format_time(summary->session, start_ns, fine ? 6 : 3).text);
}

void tabulate_intervals(struct text_table *table, const struct summary *summary)
{
	s64 expected = UNKNOWN;

	table_columns(table, ">from");
	table_columns(table, TALLY_COLUMNS);
	for_each_group(interval, summary->statistics.intervals) {
		/* One row stands for a whole idle stretch. */
		if (known(expected) && expected < interval->key.number) {
			add_interval_start(table, summary, expected);
			table_number(table, 0);
			table_end_row(table);
		}
		add_interval_start(table, summary, interval->key.number);
		add_tally(table, &interval->tally);
		expected = add_saturating(interval->key.number, summary->statistics.interval_ns);
	}
}

static void add_requests(struct text_table *table, const struct session *session,
			 const struct slowest *slowest)
{
	for (unsigned int i = 0; i < slowest->count; i++) {
		const struct request *request = &slowest->requests[i];

		table_text(table, request_id(request).text);
		table_text(table, request->op);
		table_text(table, format_time(session, request->start_ns, 6).text);
		table_text(table, format_request_duration(request).text);
		table_text(table, request_stage_name(request));
		table_text(table, request_result(request).text);
	}
}

void tabulate_slowest(struct text_table *table, const struct summary *summary)
{
	table_columns(table, "id|op|1>start|>latency|2worst stage|result");
	add_requests(table, summary->session, &summary->slowest);
	add_requests(table, summary->session, &summary->oldest);
}
