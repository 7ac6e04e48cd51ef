// SPDX-License-Identifier: GPL-2.0
#include "output/safe.h"
#include "output/tables.h"
#include "output/text.h"
#include "output/verdict.h"

/* A report leaves the rest to diagnose, and to --by connection. */
#define FINDINGS_IN_FULL	3
#define FINDINGS_IN_BRIEF	10
#define CONNECTIONS_LISTED	16

void text_write_field(FILE *out, const char *label, const char *text)
{
	print_field(out, label, "%s", text);
}

void text_write_verdict(FILE *out, const struct summary *summary)
{
	struct verdict verdict = verdict_of(summary);

	print_styled(out, verdict.style, "%s ", verdict.word);
	print_wrapped(out, strlen(verdict.word) + 1, verdict.text.text);
}

static void print_finding_title(FILE *out, const struct finding *finding)
{
	struct phrase title = {};

	phrase_add(&title, "%s: %s", finding_kind_name(finding->kind), safe(finding->summary).text);
	print_styled(out, severity_style(finding->severity), "%-8s ",
		     severity_name(finding->severity));
	print_wrapped(out, 9, escaped(title.text).text);
}

static void print_evidence(FILE *out, const struct finding *finding)
{
	int width = 0;

	for (unsigned int i = 0; i < finding->evidence_count; i++) {
		s64 time = finding->evidence[i].time_ns;

		if (known(time))
			width = (int)max64(width, (s64)strlen(format_timestamp(time).text));
	}
	for (unsigned int i = 0; i < finding->evidence_count; i++) {
		const struct evidence *evidence = &finding->evidence[i];
		int column = 9;

		print_styled(out, STYLE_STRONG, "%-9s", i ? "" : "Seen");
		if (known(evidence->time_ns))
			column += fprintf(out, "%*s  ", width,
					  format_timestamp(evidence->time_ns).text);
		print_wrapped(out, column, safe(evidence->text).text);
	}
}

void text_write_finding(FILE *out, const struct summary *summary, const struct finding *finding)
{
	const struct connection *connection = connection_resolve(finding->connection);
	const struct finding *origin = finding_origin(summary, finding);
	struct phrase time = finding_time(summary->session, finding);

	print_finding_title(out, finding);
	if (*time.text)
		print_field(out, "When", "%s", time.text);
	if (connection)
		print_field(out, "Conn", "%s", safe(connection_name(connection).text).text);
	if (finding->requests)
		print_field(out, "Cost", "%s", finding_cost(finding).text);
	print_evidence(out, finding);
	if (finding->cause)
		print_field(out, "Cause", "%s", finding->cause);
	if (origin)
		print_field(out, "Follows", "%s at %s", finding_kind_name(origin->kind),
			    format_moment(origin->time_ns).text);
	if (finding->advice)
		print_field(out, "Next", "%s", safe(finding->advice).text);
	if (*finding->worst.text) {
		/* Not wrapped, so that it can be pasted. */
		print_styled(out, STYLE_STRONG, "%-9s", "Worst");
		fprintf(out, "%s\n", escaped(show_command(summary->session,
							  finding->worst.text).text).text);
	}
}

static void print_how_to_record(FILE *out)
{
	print_title(out, "To get some, record while the I/O runs, as root:");
	fputs("  rdmatrace record -- sleep 30\n"
	      "or with trace-cmd alone, for NFS and for an RNBD server:\n"
	      "  trace-cmd record -e rpcrdma -e sunrpc -e rdma_cma sleep 30\n"
	      "  trace-cmd record -e rnbd_srv -e block sleep 30\n"
	      "An NFS mount must have proto=rdma: RPCs over TCP don't count. For a program that\n"
	      "uses libibverbs or libfabric, see --verbs and --fabric in rdmatrace-record(1).\n",
	      out);
}

static void print_head(FILE *out, const struct summary *summary)
{
	text_write_verdict(out, summary);
	describe_trace(out, text_write_field, summary);
	if (session_saw_rdma(summary->session))
		return;
	if (host_fact(session_host(summary->session, 0), "recorder"))
		print_field(out, "Note",
			    "the events were on, and none fired; record while I/O moves");
	else
		print_how_to_record(out);
}

void text_write_diagnosis(FILE *out, const struct summary *summary)
{
	print_head(out, summary);
	for (unsigned int i = 0; i < summary->finding_count; i++) {
		fputc('\n', out);
		text_write_finding(out, summary, &summary->findings[i]);
	}
}

static void print_findings(FILE *out, const struct summary *summary)
{
	unsigned int full = min64(summary_count_findings(summary, SEVERITY_WARNING),
				  FINDINGS_IN_FULL);
	unsigned int listed = min64(summary->finding_count, full + FINDINGS_IN_BRIEF);

	for (unsigned int i = 0; i < listed; i++) {
		if (i <= full)
			fputc('\n', out);
		if (i < full)
			text_write_finding(out, summary, &summary->findings[i]);
		else
			print_finding_title(out, &summary->findings[i]);
	}
	if (listed < summary->finding_count)
		print_field(out, "", "and %u more", summary->finding_count - listed);
	if (full < summary->finding_count)
		print_field(out, "", "('rdmatrace diagnose' has every finding in full.)");
}

/* Frees @table. False if it had no rows, and nothing was printed. */
static bool print_section(FILE *out, const char *title, struct text_table *table)
{
	if (!table_rows(table)) {
		table_clear(table);
		return false;
	}
	print_title(out, "%s", title);
	table_print(table, out);
	return true;
}

/* What --by and --interval ask for. */
static void print_breakdowns(FILE *out, const struct summary *summary)
{
	const struct statistics *statistics = &summary->statistics;
	struct text_table table = {};
	char title[64];

	if (statistics->by) {
		snprintf(title, sizeof(title), "By %s", group_by_name(statistics->by));
		tabulate_groups(&table, statistics);
		print_section(out, title, &table);
	}
	if (statistics->interval_ns) {
		snprintf(title, sizeof(title), "Requests begun in each %s",
			 format_round_duration(statistics->interval_ns).text);
		tabulate_intervals(&table, summary);
		print_section(out, title, &table);
	}
}

static void print_missing_events(FILE *out, struct session *session)
{
	unsigned int count, printed = 0;
	const struct coverage *family = session_coverage(session, &count);

	for (; count; count--, family++) {
		struct phrase advice = missing_family(session, family);

		if (!*advice.text)
			continue;
		if (!printed++)
			print_title(out, "More events would tell more");
		fputs("  ", out);
		print_wrapped(out, 2, advice.text);
	}
}

void text_write_report(FILE *out, const struct summary *summary)
{
	const struct statistics *statistics = &summary->statistics;
	struct text_table table = {};
	unsigned int left_out;

	print_head(out, summary);
	print_findings(out, summary);

	left_out = tabulate_connections(&table, summary, CONNECTIONS_LISTED);
	if (print_section(out, "Connections", &table) && left_out)
		fprintf(out, "and %u more: see --by connection\n", left_out);
	tabulate_operations(&table, statistics);
	print_section(out, "Operations", &table);
	print_breakdowns(out, summary);
	left_out = tabulate_stages(&table, statistics);
	if (print_section(out, "Stages", &table) && left_out)
		fprintf(out, "and %u operation%s that took little time: see --op\n", left_out,
			plural(left_out));
	tabulate_latency(&table, &statistics->total.latency);
	print_section(out, "Latency", &table);
	tabulate_mrs(&table, summary->session);
	print_section(out, filter_is_set(&summary->filter) ? "Memory regions, in the whole trace" :
							     "Memory regions", &table);
	tabulate_slowest(&table, summary);
	print_section(out, "Slowest requests, for 'rdmatrace show ID'", &table);

	print_missing_events(out, summary->session);
	fputc('\n', out);
	describe_files(out, text_write_field, summary->session);
}
