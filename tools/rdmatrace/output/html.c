// SPDX-License-Identifier: GPL-2.0
/* One page with no scripts and no links out, so that it works from a ticket or a mail. */
#include <stdlib.h>

#include "output/charts.h"
#include "output/export.h"
#include "output/html.h"
#include "output/ranks.h"
#include "output/safe.h"
#include "output/tables.h"
#include "output/verdict.h"

#define WATERFALLS_SLOWEST	10
#define WATERFALLS_PENDING	5
#define WATERFALLS_OPEN		1
#define ROWS_LISTED		200
#define WHO_LISTED		10

/* The page has a table for each of these that tells the requests apart. */
static const enum group_by who_keys[] = {
	BY_PROCESS, BY_PID, BY_JOB, BY_USER, BY_MOUNT, BY_CLIENT, BY_EXPORT, BY_RANK,
};

void html_text(FILE *out, const char *text)
{
	struct safe_text plain = escaped(text);

	for (const char *at = plain.text; *at; at++) {
		if (strchr("<>&\"'", *at))
			fprintf(out, "&#%d;", *at);
		else
			fputc(*at, out);
	}
}

static void write_field(FILE *out, const char *label, const char *text)
{
	fprintf(out, "<dt>%s</dt><dd>", label);
	html_text(out, text);
	fputs("</dd>\n", out);
}

static void write_show_command(FILE *out, const char *label, const struct session *session,
			       const char *id)
{
	fprintf(out, "<dt>%s</dt><dd><code>rdmatrace show %s", label, id);
	for (unsigned int i = 0; i < session_source_count(session); i++)
		html_text(out, file_argument(session, i).text);
	fputs("</code></dd>\n", out);
}

static void write_head(FILE *out, const struct summary *summary)
{
	struct verdict verdict = verdict_of(summary);
	const char *tone = verdict.style == STYLE_ERROR ? "error" : "warning";

	fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
	      "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
	      "<meta http-equiv=\"Content-Security-Policy\"\n"
	      " content=\"default-src 'none'; style-src 'unsafe-inline'\">\n", out);
	fprintf(out, "<title>rdmatrace: %s, ", verdict.word);
	html_text(out, safe(session_source(summary->session, 0)->info->name).text);
	fprintf(out, "</title>\n<style>\n%s</style>\n</head>\n<body>\n", html_style);
	fprintf(out, "<h1 id=\"verdict\" class=\"%s\"><b>%s</b> ",
		verdict.style == STYLE_GOOD ? "good" : tone, verdict.word);
	html_text(out, verdict.text.text);
	fputs("</h1>\n<dl>\n", out);
	describe_trace(out, write_field, summary);
	fputs("</dl>\n", out);
}

static void write_finding(FILE *out, const struct summary *summary, const struct finding *finding)
{
	const struct finding *origin = finding_origin(summary, finding);

	fprintf(out, "<article id=\"finding-%u\" class=\"%s\"><h3><b>%s: %s</b> ", finding->id,
		severity_name(finding->severity), severity_name(finding->severity),
		finding_kind_name(finding->kind));
	html_text(out, safe(finding->summary).text);
	fputs("</h3>\n<dl>\n", out);
	describe_finding(out, write_field, summary->session, finding);
	for (unsigned int i = 0; i < finding->evidence_count; i++) {
		const struct evidence *evidence = &finding->evidence[i];

		fprintf(out, "<dt>%s</dt><dd>", i ? "" : "Seen");
		if (known(evidence->time_ns))
			fprintf(out, "<code>%s</code> ",
				format_time(summary->session, evidence->time_ns, 6).text);
		html_text(out, safe(evidence->text).text);
		fputs("</dd>\n", out);
	}
	if (finding->cause)
		write_field(out, "Cause", finding->cause);
	if (origin)
		fprintf(out, "<dt>Follows</dt><dd><a href=\"#finding-%u\">%s</a></dd>\n",
			origin->id, finding_kind_name(origin->kind));
	if (finding->advice)
		write_field(out, "Next", safe(finding->advice).text);
	if (*finding->worst.text)
		write_show_command(out, "Worst", summary->session, finding->worst.text);
	fputs("</dl></article>\n", out);
}

static void write_findings(FILE *out, const struct summary *summary)
{
	if (summary->finding_count)
		fputs("<h2 id=\"findings\">Findings</h2>\n", out);
	for (unsigned int i = 0; i < summary->finding_count && i < HTML_FINDINGS_MAX; i++)
		write_finding(out, summary, &summary->findings[i]);
	if (summary->finding_count > HTML_FINDINGS_MAX)
		fprintf(out, "<p>And %u more: see <code>rdmatrace diagnose</code>.</p>\n",
			summary->finding_count - HTML_FINDINGS_MAX);
}

/* Frees @table, and writes nothing if it has no rows. */
static void write_table(FILE *out, const char *id, const char *title, struct text_table *table,
			unsigned int left_out)
{
	if (!table_rows(table)) {
		table_clear(table);
		return;
	}
	fprintf(out, "<h2 id=\"%s\">%s</h2>\n<div class=\"scroll\"><table>\n", id, title);
	for (size_t i = 0; i < table->count; i++) {
		const char *tag = i < table->columns ? "th" : "td";
		unsigned int column = i % table->columns;

		fprintf(out, "%s<%s%s>", column ? "" : "<tr>", tag,
			table->right[column] ? " class=\"right\"" : "");
		html_text(out, table->cells[i]);
		fprintf(out, "</%s>%s", tag, column == table->columns - 1 ? "</tr>\n" : "");
	}
	fputs("</table></div>\n", out);
	if (left_out)
		fprintf(out, "<p>And %u more.</p>\n", left_out);
	table_clear(table);
}

static void write_requests(FILE *out, const char *id, const char *title,
			   const struct session *session, const struct slowest *slowest)
{
	if (slowest->count)
		fprintf(out, "<h2 id=\"%s\">%s</h2>\n", id, title);
	for (unsigned int i = 0; i < slowest->count; i++) {
		const struct request *request = &slowest->requests[i];

		fprintf(out, "<details%s><summary><code>%s</code><span>",
			i < WATERFALLS_OPEN ? " open" : "", request_id(request).text);
		html_text(out, request->op);
		fputs("</span><span>", out);
		html_text(out, format_request_duration(request).text);
		fputs("</span>", out);
		html_span_bar(out, request, request_duration(slowest->requests));
		fputs("</summary><div>\n", out);
		html_waterfall(out, request);
		fputs("<dl>\n", out);
		write_field(out, "Result", request_result(request).text);
		describe_request(out, write_field, session, request);
		write_show_command(out, "Events", session, request_id(request).text);
		fputs("</dl></div></details>\n", out);
	}
}

static void write_recording(FILE *out, const struct summary *summary)
{
	unsigned int count;
	const struct coverage *family = session_coverage(summary->session, &count);

	fputs("<h2 id=\"recording\">Recording</h2>\n<dl>\n", out);
	describe_files(out, write_field, summary->session, ROWS_LISTED, true);
	for (; count; count--, family++) {
		struct phrase advice = missing_family(summary, family);

		if (*advice.text)
			write_field(out, "Lacks", advice.text);
	}
	fputs("</dl>\n", out);
}

static void write_who(FILE *out, const struct session *session, struct statistics *who,
		      unsigned int rows_min)
{
	const char *key = group_by_name(who->by);
	struct text_table table = {};
	char id[32], title[64];

	if (table_count(&who->groups) >= rows_min)
		tabulate_groups(&table, session, who, WHO_LISTED);
	snprintf(id, sizeof(id), "who-%s", key);
	snprintf(title, sizeof(title), "Who lost time, by %s", key);
	write_table(out, id, title, &table, 0);
}

/* Frees @who. */
static void write_who_tables(FILE *out, const struct session *session, struct statistics *who)
{
	unsigned int rows_min[BY_COUNT] = { [BY_PROCESS] = 1 };

	for (size_t i = 0; i < ARRAY_SIZE(who_keys); i++) {
		statistics_settle(&who[i]);
		/* Pids add something only where processes share a name. */
		if (who[i].by == BY_PROCESS)
			rows_min[BY_PID] = table_count(&who[i].groups) + 1;
		write_who(out, session, &who[i], rows_min[who[i].by] ?: 2);
		statistics_clear(&who[i]);
	}
	free(who);
}

static void write_counters(FILE *out, const struct summary *summary)
{
	const struct series *series;
	struct text_table table = {};
	unsigned int left_out = 0;

	table_columns(&table, "counter|>rose by");
	table_for_each(series, &summary->measurements.all, entry) {
		if (!series->total.name || series->total.value <= 0)
			continue;
		if (table_rows(&table) == ROWS_LISTED) {
			left_out++;
			continue;
		}
		table_text(&table, series_name(summary->session, series).text);
		table_number(&table, series->total.value);
	}
	write_table(out, "counters", "Counters", &table, left_out);
	if (summary->measurements.left_out)
		fprintf(out, "<p>More than %d things were measured; the later ones are left out.</p>\n",
			SERIES_MAX);
}

static void html_begin(struct export *export)
{
	struct statistics *who = xzalloc(ARRAY_SIZE(who_keys) * sizeof(*who));
	struct summary *summary = export->summary;

	for (size_t i = 0; i < ARRAY_SIZE(who_keys); i++)
		who[i] = (struct statistics){ .by = who_keys[i], .without_connections = true };
	export->state = who;
	chart_prepare(summary);
	summary->slowest.limit = WATERFALLS_SLOWEST;
	summary->oldest.limit = WATERFALLS_PENDING;
}

static void html_request(struct export *export, const struct request *request)
{
	struct statistics *who = export->state;

	for (size_t i = 0; i < ARRAY_SIZE(who_keys); i++) {
		if (who_known(who_of(request, who_keys[i])))
			statistics_add(&who[i], request);
	}
}

static void html_end(struct export *export)
{
	const struct summary *summary = export->summary;
	const struct statistics *statistics = &summary->statistics;
	struct text_table table = {};
	FILE *out = export->out;

	write_head(out, summary);
	if ((table_count(&statistics->intervals) || table_count(&summary->measurements.all)) &&
	    known(session_start_ns(summary->session))) {
		fputs("<h2 id=\"timeline\">Over time</h2>\n", out);
		html_timeline(out, summary);
	}
	if (statistics->total.latency.sum > 0) {
		fputs("<h2 id=\"stages\">Where the time went</h2>\n", out);
		html_stage_shares(out, statistics);
	}
	write_findings(out, summary);
	write_table(out, "ranks", "Ranks", &table,
		    tabulate_ranks(&table, summary->session, WHO_LISTED));
	html_rank_matrices(out, summary->session);
	write_who_tables(out, summary->session, export->state);

	write_table(out, "statuses", "Replies by status, other than success", &table,
		    tabulate_statuses(&table, statistics, ROWS_LISTED));
	write_table(out, "connections", "Connections", &table,
		    tabulate_connections(&table, summary, ROWS_LISTED));
	write_table(out, "operations", "Operations", &table,
		    tabulate_operations(&table, statistics, ROWS_LISTED));
	write_requests(out, "slowest", "Slowest requests", summary->session, &summary->slowest);
	write_requests(out, "pending", "Requests that never ended", summary->session,
		       &summary->oldest);
	tabulate_mrs(&table, summary->session);
	write_table(out, "memory-regions", "Memory regions", &table, 0);
	write_counters(out, summary);
	write_recording(out, summary);
	fputs("<footer>rdmatrace " RDMATRACE_VERSION "</footer>\n</body>\n</html>\n", out);
}

const struct export_format html_format = {
	.name = "html",
	.begin = html_begin,
	.request = html_request,
	.end = html_end,
};
