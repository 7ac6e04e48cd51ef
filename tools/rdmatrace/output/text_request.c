// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "output/safe.h"
#include "output/table.h"
#include "output/text.h"
#include "output/verdict.h"

#define WATERFALL_WIDTH	40
#define PROCESS_WIDTH	15
/* A narrower terminal loses these columns; the size and the connection go first. */
#define WIDTH_WITH_STAGE	83
#define WIDTH_WITH_PROCESS	100
#define WIDTH_WITH_ALL		116

/* Lines are printed as requests end, so the columns cannot wait to be measured. */
static void print_columns(FILE *out, const char *const cells[8])
{
	int slack = PROCESS_WIDTH - (int)text_width(cells[7], strlen(cells[7]));
	static unsigned int width;

	width = width ?: line_width(out);
	fprintf(out, "%-15s  %-12s  %15s  %8s  ", cells[0], cells[1], cells[2], cells[3]);
	if (width >= WIDTH_WITH_ALL)
		fprintf(out, "%8s  %4s  ", cells[4], cells[5]);
	if (width >= WIDTH_WITH_STAGE)
		fprintf(out, "%-14s  ", cells[6]);
	if (width >= WIDTH_WITH_PROCESS)
		fprintf(out, "%s%*s  ", cells[7], slack > 0 ? slack : 0, "");
}

void text_write_request_heading(FILE *out)
{
	fputs(style_code(out, STYLE_FAINT), out);
	print_columns(out, (const char *[]){ "id", "op", "start", "latency", "data", "conn",
					     "worst stage", "process" });
	fprintf(out, "result%s\n", style_code(out, STYLE_PLAIN));
}

static enum style outcome_style(enum outcome outcome)
{
	if (outcome == OUTCOME_OK)
		return STYLE_PLAIN;
	return outcome == OUTCOME_FAILED ? STYLE_ERROR : STYLE_WARNING;
}

void text_write_request_line(FILE *out, const struct session *session,
			     const struct request *request)
{
	const struct connection *connection = connection_resolve(request->connection);
	char number[16] = "-";

	if (connection)
		snprintf(number, sizeof(number), "#%u", connection->number);
	print_columns(out, (const char *[]){
		request_id(request).text, escaped(request->op).text,
		format_time(session, request->start_ns, 6).text,
		format_request_duration(request).text, format_bytes(request->bytes).text, number,
		request_stage_name(request) ?: "-", safe(request->process).text,
	});
	print_styled(out, outcome_style(request->outcome), "%s",
		     escaped(request_result(request).text).text);
	fputc('\n', out);
}

static int bar_column(s64 ns, s64 total)
{
	double share = total > 0 && ns > 0 ? fmin((double)ns / (double)total, 1) : 0;

	return (int)lround(share * WATERFALL_WIDTH);
}

/* A stage too short for a column of its own gets a dot. */
static void add_bar(struct text_table *table, s64 start, s64 end, s64 total)
{
	int from = bar_column(start, total), to = bar_column(end, total);
	char bar[WATERFALL_WIDTH + 3];

	snprintf(bar, sizeof(bar), "|%*s|", WATERFALL_WIDTH, "");
	if (to > from)
		memset(bar + 1 + from, '#', to - from);
	else
		bar[1 + min64(from, WATERFALL_WIDTH - 1)] = '.';
	table_text(table, bar);
}

static void print_spans(FILE *out, const struct request *request)
{
	s64 total = request_duration(request), start = 0;
	struct text_table table = {};

	if (!request->span_count) {
		print_field(out, "Stages", "unknown: the trace does not time this request");
		return;
	}
	table_columns(&table, "stage|1>from|>took|>share|2|");
	for (unsigned int i = 0; i < request->span_count; i++) {
		const struct span *span = &request->spans[i];
		s64 end = add_saturating(start, max64(span->ns, 0));

		table_text(&table, stage_name(span->stage));
		table_duration(&table, start);
		table_duration(&table, span->ns);
		table_text(&table, format_share(span->ns, total).text);
		add_bar(&table, start, end, total);
		start = end;
	}
	fputc('\n', out);
	table_print_fitted(&table, out);
}

static void print_events(FILE *out, const struct session *session, const struct request *request)
{
	bool several_files = session_source_count(session) > 1;
	struct text_table table = { .last_may_hang = true };

	table_columns(&table, several_files ? ">time|>after|file" : ">time|>after");
	table_columns(&table, "process|event|fields");
	for (const struct request_event *event = request->events; event; event = event->next) {
		const struct placed_source *source = session_source(session, event->source);
		s64 time = source->host->has_time ? event->time : UNKNOWN;
		const char *name = event->process;
		struct phrase process = {};

		table_text(&table, format_time(session, time, 6).text);
		table_duration(&table, time_between(request->start_ns, time));
		if (several_files)
			table_text(&table, basename(safe(source->info->name).text));
		if (!name && event->pid == (request->tid ?: request->pid))
			name = request->process;
		phrase_add(&process, "%s-%d", safe(name ?: "?").text, event->pid);
		table_text(&table, process.text);
		table_text(&table, event->name);
		table_text(&table, redact_recorded(event->text ?: "").text);
	}
	fputc('\n', out);
	table_print_fitted(&table, out);
}

void text_write_waterfall(FILE *out, const struct session *session, const struct request *request)
{
	print_field(out, "Request", "%s: %s %s, %s, %s", request_id(request).text,
		    protocol_name(request->protocol), request->op,
		    known(request_duration(request)) ? format_request_duration(request).text :
						       "latency unknown",
		    request_result(request).text);
	describe_request(out, text_write_field, session, request);
	print_spans(out, request);
	if (request->events)
		print_events(out, session, request);
}
