// SPDX-License-Identifier: GPL-2.0
/* Lays out one window of a live session as lines of text. */
#include <stdlib.h>
#include <string.h>

#include "output/safe.h"
#include "output/tables.h"
#include "output/top.h"
#include "output/words.h"

#define UNLIMITED_WHO		20
#define UNLIMITED_SLOW		5
#define UNLIMITED_FINDINGS	10
#define FINDING_AGE_NS		(600 * NSEC_PER_SEC)
#define ENDED_AGE_NS		(60 * NSEC_PER_SEC)

enum section { CONNECTIONS, OPERATIONS, WHO, MRS, SLOW, FINDINGS, SECTIONS };

/* A connection or an operation. */
struct row {
	const struct tally *tally;
	const struct connection *connection;
	const struct group *operation;
};

struct frame {
	const struct top_view *view;
	const struct recent *recent;
	struct row *connections, *operations;
	const struct requester **requesters;
	const struct finding **findings;
	unsigned int count[SECTIONS], shown[SECTIONS];
};

const char *top_sort_name(enum top_sort sort)
{
	static const char *const names[SORT_COUNT] = {
		[SORT_RATE] = "rate",
		[SORT_THROUGHPUT] = "throughput",
		[SORT_LATENCY] = "latency",
		[SORT_ERRORS] = "errors",
		[SORT_NAME] = "name",
	};

	return names[sort];
}

static s64 sort_value(const struct row *row, enum top_sort sort)
{
	switch (sort) {
	case SORT_RATE:
		return row->tally->completed;
	case SORT_THROUGHPUT:
		return row->tally->bytes;
	case SORT_LATENCY:
		/* Nothing is slower than to get no answer at all. */
		if (row->tally->pending && !row->tally->completed)
			return INT64_MAX;
		return histogram_percentile(&row->tally->latency, 99);
	case SORT_ERRORS:
		return row->tally->errors + (row->connection ? row->connection->reconnects : 0);
	default:
		return 0;
	}
}

static int compare_rows(const void *left, const void *right, void *sort)
{
	const struct row *a = left, *b = right;
	s64 first = sort_value(a, *(enum top_sort *)sort);
	s64 second = sort_value(b, *(enum top_sort *)sort);

	if (first != second)
		return first > second ? -1 : 1;
	if (a->operation)
		return strcmp(a->operation->key.name, b->operation->key.name);
	return strverscmp(connection_peer(a->connection)->host ?: "",
			  connection_peer(b->connection)->host ?: "") ?:
	       (int)(a->connection->number - b->connection->number);
}

static void add_row(struct row **rows, unsigned int *count, struct row row)
{
	static const struct tally idle;

	row.tally = row.tally ?: &idle;
	*rows = xreallocarray(*rows, *count + 1, sizeof(row));
	(*rows)[(*count)++] = row;
}

static void collect_rows(struct frame *frame)
{
	const struct recent *recent = frame->recent;
	enum top_sort sort = frame->view->sort;
	unsigned int *count = frame->count;

	for_each_connection(each, &recent->total) {
		const struct tally *tally = statistics_connection(&recent->window, each);

		if ((tally && (tally->completed || tally->pending)) || !known(each->closed_ns) ||
		    recent->end_ns - each->closed_ns < ENDED_AGE_NS)
			add_row(&frame->connections, &count[CONNECTIONS],
				(struct row){ tally, each });
	}
	for_each_group(each, recent->window.operations)
		add_row(&frame->operations, &count[OPERATIONS],
			(struct row){ &each->tally, .operation = each });
	if (frame->connections)
		qsort_r(frame->connections, count[CONNECTIONS], sizeof(struct row), compare_rows,
			&sort);
	if (frame->operations)
		qsort_r(frame->operations, count[OPERATIONS], sizeof(struct row), compare_rows,
			&sort);
}

static s64 requester_value(const struct requester *requester, enum top_sort sort)
{
	const s64 values[SORT_COUNT] = {
		[SORT_RATE] = requester->completed + requester->pending,
		[SORT_THROUGHPUT] = requester->bytes,
		[SORT_LATENCY] = requester->longest_ns,
		[SORT_ERRORS] = requester->errors,
	};

	return values[sort];
}

static int compare_requesters(const void *left, const void *right, void *sort)
{
	const struct requester *a = *(const struct requester *const *)left;
	const struct requester *b = *(const struct requester *const *)right;
	s64 first = requester_value(a, *(enum top_sort *)sort);
	s64 second = requester_value(b, *(enum top_sort *)sort);

	if (first != second)
		return first > second ? -1 : 1;
	return strverscmp(a->names.name ?: "", b->names.name ?: "") ?:
	       strverscmp(a->names.place ?: "", b->names.place ?: "");
}

static void collect_requesters(struct frame *frame)
{
	const struct recent_who *who = frame->view->who;
	enum top_sort sort = frame->view->sort;

	frame->requesters = xreallocarray(NULL, who->count, sizeof(void *));
	for (unsigned int i = 0; i < who->count; i++)
		frame->requesters[frame->count[WHO]++] = &who->requesters[i];
	qsort_r(frame->requesters, frame->count[WHO], sizeof(void *), compare_requesters, &sort);
}

static int latest_first(const void *left, const void *right)
{
	s64 a = recent_last_seen(*(const struct finding *const *)left);
	s64 b = recent_last_seen(*(const struct finding *const *)right);

	return (a < b) - (a > b);
}

static void collect_findings(struct frame *frame)
{
	const struct summary *total = &frame->recent->total;

	frame->findings = xreallocarray(NULL, total->finding_count, sizeof(void *));
	for (unsigned int i = 0; i < total->finding_count; i++) {
		const struct finding *finding = &total->findings[i];

		if (finding->recovered == RECOVERY_NO ||
		    recent_last_seen(finding) > frame->recent->end_ns - FINDING_AGE_NS)
			frame->findings[frame->count[FINDINGS]++] = finding;
	}
	qsort(frame->findings, frame->count[FINDINGS], sizeof(void *), latest_first);
}

/* Hands out the lines in turns. A section's first row also needs a gap and a heading. */
static void share_height(struct frame *frame, unsigned int left)
{
	bool grew = true;

	while (grew) {
		grew = false;
		for (enum section section = 0; section < SECTIONS; section++) {
			unsigned int cost = frame->shown[section] ? 1 : 3;

			if (frame->shown[section] == frame->count[section] || cost > left)
				continue;
			frame->shown[section]++;
			left -= cost;
			grew = true;
		}
	}
}

static s64 per_second(const struct frame *frame, s64 amount)
{
	if (!known(amount) || frame->recent->window_ns <= 0)
		return UNKNOWN;
	return (s64)((double)amount * NSEC_PER_SEC / frame->recent->window_ns + 0.5);
}

static void add_rate(struct text_table *table, const struct frame *frame, u64 count)
{
	s64 rate = per_second(frame, count);

	if (count && !rate)
		table_text(table, "<1");
	else
		table_number(table, max64(rate, 0));
}

static void add_activity(struct text_table *table, const struct frame *frame, const struct tally *tally)
{
	add_rate(table, frame, tally->completed);
	table_text(table,
		   tally->completed ? format_bytes(per_second(frame, tally->bytes)).text : "-");
	table_duration(table, histogram_percentile(&tally->latency, 50));
	table_duration(table, histogram_percentile(&tally->latency, 99));
}

/* The first heading says how many rows had no room. */
static void begin_table(struct text_table *table, const struct frame *frame, enum section section,
			const char *first, const char *rest)
{
	unsigned int hidden = frame->count[section] - frame->shown[section];
	char *headings = hidden && section != SLOW ? xasprintf("%s (+%u)|%s", first, hidden, rest) :
						     xasprintf("%s|%s", first, rest);

	table_columns(table, headings);
	free(headings);
}

static void fill_connections(struct text_table *table, const struct frame *frame)
{
	begin_table(table, frame, CONNECTIONS, "connection",
		    "state|>req/s|>data/s|>p50|>p99|>credits|stage|>failed|>reconnects|label");
	for (unsigned int i = 0; i < frame->shown[CONNECTIONS]; i++) {
		const struct connection *connection = frame->connections[i].connection;
		const struct tally *tally = frame->connections[i].tally;
		char text[320];

		snprintf(text, sizeof(text), "#%u %s", connection->number,
			 connection_peer(connection)->host ?: protocol_name(connection->protocol));
		table_name(table, text);
		table_text(table, connection_state_name(connection->state));
		add_activity(table, frame, tally);
		snprintf(text, sizeof(text), "%llu/%s", tally->pending,
			 known(connection->credits) ? format_count(connection->credits).text : "?");
		table_text(table, text);
		table_text(table, longest_stage_name(tally->stage_sum_ns));
		table_number(table, tally->errors);
		table_number(table, connection->reconnects);
		table_name(table, connection->label);
	}
}

static void fill_operations(struct text_table *table, const struct frame *frame)
{
	bool mixed = mixes_protocols(&frame->recent->window);

	begin_table(table, frame, OPERATIONS, "operation",
		    ">req/s|>data/s|>p50|>p99|>pending|>failed|stage");
	for (unsigned int i = 0; i < frame->shown[OPERATIONS]; i++) {
		const struct tally *tally = frame->operations[i].tally;

		table_text(table, operation_name(frame->operations[i].operation, mixed).text);
		add_activity(table, frame, tally);
		table_number(table, tally->pending);
		table_number(table, tally->errors);
		table_text(table, longest_stage_name(tally->stage_sum_ns));
	}
}

static void fill_who(struct text_table *table, const struct frame *frame)
{
	begin_table(table, frame, WHO, "who",
		    "user|job|>pid|>req/s|>data/s|>longest|>pending|>failed|on");
	for (unsigned int i = 0; i < frame->shown[WHO]; i++) {
		const struct requester *each = frame->requesters[i];
		char pid[16];

		snprintf(pid, sizeof(pid), "%d", each->pid);
		table_name(table, each->names.name);
		table_name(table, each->names.user);
		table_name(table, each->names.job);
		table_text(table, each->pid ? pid : NULL);
		add_rate(table, frame, each->completed);
		table_text(table, known(each->bytes) ?
				  format_bytes(per_second(frame, each->bytes)).text : NULL);
		table_duration(table, each->longest_ns);
		table_number(table, each->pending);
		table_number(table, each->errors);
		table_name(table, each->names.place);
	}
}

static void fill_mrs(struct text_table *table, const struct frame *frame)
{
	begin_table(table, frame, MRS, "MRs", ">held|>peak|>registered/s|>waits");
	for (enum protocol_id protocol = 0; protocol < PROTOCOL_COUNT; protocol++) {
		const struct mr_totals *mrs = session_mrs(frame->recent->total.session, protocol);

		if (!mrs_seen(mrs) || table_rows(table) == frame->shown[MRS])
			continue;
		table_text(table, protocol_name(protocol));
		table_number(table, mrs->held_now);
		table_number(table, mrs->held_peak);
		add_rate(table, frame, frame->recent->registrations[protocol]);
		table_number(table, mrs->waits);
	}
}

static void add_age(struct text_table *table, const struct frame *frame, s64 time_ns)
{
	s64 age = time_between(time_ns, frame->recent->end_ns);
	char text[32];

	snprintf(text, sizeof(text), "%lld s", max64(age, 0) / NSEC_PER_SEC);
	table_text(table, known(age) ? text : NULL);
}

static void fill_slow(struct text_table *table, const struct frame *frame)
{
	begin_table(table, frame, SLOW, "slow request",
		    "op|>latency|>ago|conn|result|stage|process");
	for (unsigned int i = 0; i < frame->shown[SLOW]; i++) {
		const struct request *request = &frame->recent->slow.requests[i];
		const struct connection *connection = connection_resolve(request->connection);
		char number[16] = "-";

		if (connection)
			snprintf(number, sizeof(number), "#%u", connection->number);
		table_text(table, request_id(request).text);
		table_text(table, request->op);
		table_text(table, format_request_duration(request).text);
		add_age(table, frame, request->end_ns);
		table_text(table, number);
		table_text(table, request->status ?: outcome_name(request->outcome));
		table_text(table, request_stage_name(request));
		table_name(table, request->process);
	}
}

static void fill_findings(struct text_table *table, const struct frame *frame)
{
	begin_table(table, frame, FINDINGS, "finding", "severity|>ago|summary");
	for (unsigned int i = 0; i < frame->shown[FINDINGS]; i++) {
		const struct finding *finding = frame->findings[i];

		table_text(table, finding_kind_name(finding->kind));
		table_text(table, severity_name(finding->severity));
		add_age(table, frame, recent_last_seen(finding));
		table_name(table, finding->summary);
	}
}

/* "Source: BPF for nfs; tracefs for rnbd, as ...". Returns the number of lines. */
static unsigned int write_sources(FILE *out, const struct top_sources *sources)
{
	unsigned int written = 0;

	for (unsigned int i = 0; sources && i < sources->count; i++) {
		const struct top_source *each = &sources->protocols[i];

		if (each->from_bpf || each->why_not)
			fprintf(out, "%s%s for %s%s%s", written++ ? "; " : "Source: ",
				each->from_bpf ? "BPF" : "tracefs", protocol_name(each->protocol),
				each->why_not ? ", as " : "", each->why_not ?: "");
	}
	if (!written)
		return 0;
	if (sources->summed)
		fprintf(out, ". %s slow or failed requests were counted but not listed",
			format_count(sources->summed).text);
	if (sources->pending_left_out)
		fprintf(out, ". %s more are in flight than are shown",
			format_count(sources->pending_left_out).text);
	fputc('\n', out);
	return 1;
}

/* Returns the number of lines. */
static unsigned int write_head(FILE *out, const struct frame *frame)
{
	const struct recent *recent = frame->recent;
	const struct summary *total = &recent->total;
	struct wall_time wall = format_wall_time(total->session, recent->end_ns);
	unsigned int lines = 2;

	fprintf(out, "rdmatrace top  %.19s  %s\n", wall.text, frame->view->drivers);
	if (!recent->window_ns) {
		fputs("Collecting...\n", out);
		return 2;
	}
	fprintf(out, "Last %s, by %s. In all: %s requests, %s failed, ",
		format_duration(recent->window_ns).text, top_sort_name(frame->view->sort),
		format_count(total->statistics.total.completed).text,
		format_count(total->statistics.total.errors).text);
	if (total->lost_gaps)
		fprintf(out, "EVENTS LOST in %s gap%s\n", format_count(total->lost_gaps).text,
			plural(total->lost_gaps));
	else
		fputs("no events lost\n", out);
	lines += write_sources(out, frame->view->sources);
	if (frame->view->lacks) {
		fprintf(out, "Note: %s\n", frame->view->lacks);
		lines++;
	}
	if (frame->view->unseen) {
		fprintf(out, "STUCK since before top started: %llu request%s, the most on %s\n",
			frame->view->unseen, plural(frame->view->unseen),
			escaped(frame->view->unseen_where).text);
		return lines + 1;
	}
	if (frame->count[CONNECTIONS] || frame->count[OPERATIONS])
		return lines;
	fputs("\nNo RDMA request has been seen in this time.\n", out);
	return lines + 2;
}

struct top_layout top_write_text(FILE *out, const struct top_view *view)
{
	static void (*const fill[SECTIONS])(struct text_table *table, const struct frame *frame) = {
		fill_connections, fill_operations, fill_who, fill_mrs, fill_slow, fill_findings,
	};
	struct frame frame = { .view = view, .recent = view->recent };
	struct top_layout layout = {};
	unsigned int line;

	collect_rows(&frame);
	collect_requesters(&frame);
	collect_findings(&frame);
	for (enum protocol_id protocol = 0; protocol < PROTOCOL_COUNT; protocol++)
		frame.count[MRS] += mrs_seen(session_mrs(view->recent->total.session, protocol));
	frame.count[SLOW] = view->recent->slow.count;

	line = write_head(out, &frame);
	if (view->height) {
		share_height(&frame, view->height - min64(line, view->height));
	} else {
		memcpy(frame.shown, frame.count, sizeof(frame.shown));
		frame.shown[WHO] = min64(frame.count[WHO], UNLIMITED_WHO);
		frame.shown[SLOW] = min64(frame.count[SLOW], UNLIMITED_SLOW);
		frame.shown[FINDINGS] = min64(frame.count[FINDINGS], UNLIMITED_FINDINGS);
	}
	for (enum section section = 0; section < SECTIONS; section++) {
		struct text_table table = {};

		if (!frame.shown[section])
			continue;
		fill[section](&table, &frame);
		fputc('\n', out);
		table_print(&table, out);
		layout.headings[layout.heading_count++] = line + 1;
		if (section == SLOW) {
			layout.first_slow = line + 2;
			layout.slow_count = frame.shown[SLOW];
		}
		line += 2 + frame.shown[section];
	}
	free(frame.connections);
	free(frame.operations);
	free(frame.requesters);
	free(frame.findings);
	return layout;
}
