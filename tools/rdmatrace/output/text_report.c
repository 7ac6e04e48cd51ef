// SPDX-License-Identifier: GPL-2.0
/*
 * A report should fit on a screen or two. It is laid out with generous limits
 * first, and while it is too long the next of @cuts is made. So a healthy trace
 * keeps its histogram, and an outage gives that room to its findings.
 */
#include "output/ranks.h"
#include "output/safe.h"
#include "output/tables.h"
#include "output/text.h"
#include "output/verdict.h"

#define REPORT_LINES	60

/* What has a limit. A part that is all or nothing has 0 or 1. */
enum report_part {
	PART_FINDINGS_IN_FULL,
	PART_FINDINGS_IN_BRIEF,
	PART_GROUPS,
	PART_INTERVALS,
	PART_STATUSES,
	PART_CONNECTIONS,
	PART_OPERATIONS,
	PART_STAGES,
	PART_LATENCY,
	PART_MRS,
	PART_SLOWEST,
	PART_HINTS,
	PART_FILES,
	REPORT_PARTS
};

struct report_plan {
	const struct summary *summary;
	unsigned int limits[REPORT_PARTS];
	bool all;
};

static const struct report_cut {
	enum report_part part;
	unsigned int limit;
} cuts[] = {
	{ PART_OPERATIONS, 5 }, { PART_HINTS, 2 }, { PART_CONNECTIONS, 4 }, { PART_FILES, 2 },
	{ PART_MRS, 0 }, { PART_STAGES, 2 }, { PART_LATENCY, 0 }, { PART_STAGES, 1 },
	{ PART_FINDINGS_IN_BRIEF, 5 }, { PART_OPERATIONS, 3 }, { PART_HINTS, 1 },
	{ PART_SLOWEST, 0 }, { PART_FINDINGS_IN_FULL, 2 }, { PART_STATUSES, 3 },
	{ PART_CONNECTIONS, 2 }, { PART_FINDINGS_IN_FULL, 1 }, { PART_STAGES, 0 },
	{ PART_FINDINGS_IN_BRIEF, 3 }, { PART_HINTS, 0 }, { PART_GROUPS, 5 },
	{ PART_CONNECTIONS, 0 }, { PART_OPERATIONS, 0 },
};

void text_write_field(FILE *out, const char *label, const char *text)
{
	print_field(out, label, "%s", text);
}

void text_write_verdict(FILE *out, const struct summary *summary)
{
	struct verdict verdict = verdict_of(summary);

	print_styled(out, verdict.style, "%s ", verdict.word);
	print_wrapped(out, strlen(verdict.word) + 1, escaped(verdict.text.text).text);
}

static void print_finding_title(FILE *out, const struct finding *finding)
{
	struct phrase title = {};

	phrase_add(&title, "%s: %s", finding_kind_name(finding->kind), safe(finding->summary).text);
	print_styled(out, severity_style(finding->severity), "%-8s ",
		     severity_name(finding->severity));
	print_wrapped(out, 9, escaped(title.text).text);
}

static void print_evidence(FILE *out, const struct session *session, const struct finding *finding)
{
	int width = 0;

	for (unsigned int i = 0; i < finding->evidence_count; i++) {
		s64 time = finding->evidence[i].time_ns;

		if (known(time))
			width = (int)max64(width, (s64)strlen(format_time(session, time, 6).text));
	}
	for (unsigned int i = 0; i < finding->evidence_count; i++) {
		const struct evidence *evidence = &finding->evidence[i];
		int column = 9;

		print_styled(out, STYLE_STRONG, "%-9s", i ? "" : "Seen");
		if (known(evidence->time_ns))
			column += fprintf(out, "%*s  ", width,
					  format_time(session, evidence->time_ns, 6).text);
		print_wrapped(out, column, safe(evidence->text).text);
	}
}

/* Broken only as a shell allows, so that it can be pasted. */
static void print_show_command(FILE *out, const struct session *session, const char *id)
{
	unsigned int column = 9, limit = line_width(out);

	print_styled(out, STYLE_STRONG, "%-9s", "Worst");
	column += fprintf(out, "rdmatrace show %s", id);
	for (unsigned int i = 0; i < session_source_count(session); i++) {
		struct safe_text word = escaped(file_argument(session, i).text);
		unsigned int width = text_width(word.text, strlen(word.text));

		if (width && column + width + strlen(" \\") > limit) {
			fprintf(out, " \\\n%8s", "");
			column = 8;
		}
		fputs(word.text, out);
		column += width;
	}
	fputc('\n', out);
}

void text_write_finding(FILE *out, const struct summary *summary, const struct finding *finding)
{
	const struct finding *origin = finding_origin(summary, finding);

	print_finding_title(out, finding);
	describe_finding(out, text_write_field, summary->session, finding);
	print_evidence(out, summary->session, finding);
	if (finding->cause)
		print_field(out, "Cause", "%s", finding->cause);
	if (origin)
		print_field(out, "Follows", "%s at %s", finding_kind_name(origin->kind),
			    format_time(summary->session, origin->time_ns, 3).text);
	if (finding->advice)
		print_field(out, "Next", "%s", safe(finding->advice).text);
	if (*finding->worst.text)
		print_show_command(out, summary->session, finding->worst.text);
}

static void print_how_to_record(FILE *out)
{
	print_title(out, "To get some, record while the I/O runs, as root:");
	fputs("  rdmatrace record -- sleep 30\n"
	      "or with trace-cmd alone, for NFS, for NVMe and for an RNBD server:\n"
	      "  trace-cmd record -e rpcrdma -e sunrpc -e rdma_cma sleep 30\n"
	      "  trace-cmd record -e nvme -e nvmet -e block -e rdma_cma sleep 30\n"
	      "  trace-cmd record -e rnbd_srv -e block sleep 30\n", out);
	print_wrapped(out, 0,
		      "An NFS mount must have proto=rdma: RPCs over TCP don't count. An NVMe controller that connected before the trace began must be named with --nvme. For a program that uses libibverbs or libfabric, see --verbs and --fabric in rdmatrace-record(1).");
}

static void print_head(FILE *out, const struct summary *summary)
{
	text_write_verdict(out, summary);
	describe_trace(out, text_write_field, summary);
	if (session_saw_rdma(summary->session) || rpcs_over_tcp(summary->session) ||
	    summary_count_findings(summary, SEVERITY_WARNING))
		return;
	if (made_by_recorder(summary->session))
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

static void print_findings(FILE *out, const struct report_plan *plan)
{
	const struct summary *summary = plan->summary;
	unsigned int count = summary->finding_count, full = 0, brief = 0;
	bool gap = true;

	for (unsigned int i = 0; i < count; i++) {
		const struct finding *finding = &summary->findings[i];

		if (plan->all || (finding->severity >= SEVERITY_WARNING &&
				  full < plan->limits[PART_FINDINGS_IN_FULL])) {
			fputc('\n', out);
			text_write_finding(out, summary, finding);
			full++;
			gap = true;
		} else if (brief < plan->limits[PART_FINDINGS_IN_BRIEF]) {
			fputs(gap ? "\n" : "", out);
			print_finding_title(out, finding);
			brief++;
			gap = false;
		}
	}
	if (full + brief < count)
		print_field(out, "", "and %u more", count - full - brief);
	if (full < count)
		print_field(out, "", "('rdmatrace diagnose' has every finding in full.)");
}

/* Frees @table, and prints nothing if it has no rows. */
static void print_section(FILE *out, const char *title, struct text_table *table,
			  unsigned int left_out)
{
	if (!table_rows(table)) {
		table_clear(table);
		return;
	}
	print_title(out, "%s", title);
	table_print_fitted(table, out);
	if (left_out)
		fprintf(out, "and %s more\n", format_count(left_out).text);
}

/* What --by and --interval ask for. */
static void print_breakdowns(FILE *out, const struct report_plan *plan)
{
	const struct statistics *statistics = &plan->summary->statistics;
	struct text_table table = {};
	char title[64];

	if (statistics->by) {
		snprintf(title, sizeof(title), "By %s, ranked by time lost",
			 group_by_name(statistics->by));
		tabulate_groups(&table, plan->summary->session, statistics,
				plan->limits[PART_GROUPS]);
		print_section(out, title, &table, 0);
	}
	if (statistics->by == BY_RANK || plan->all)
		print_section(out, "Ranks, by how long others waited for them", &table,
			      tabulate_ranks(&table, plan->summary->session, plan->limits[PART_GROUPS]));
	if (statistics->interval_ns && plan->limits[PART_INTERVALS]) {
		snprintf(title, sizeof(title), "Requests begun in each %s",
			 format_round_duration(statistics->interval_ns).text);
		tabulate_intervals(&table, plan->summary);
		print_section(out, title, &table, 0);
	}
}

static void print_tables(FILE *out, const struct report_plan *plan)
{
	const struct summary *summary = plan->summary;
	const struct statistics *statistics = &summary->statistics;
	const unsigned int *limits = plan->limits;
	struct text_table table = {};

	print_section(out, "Replies by status, other than success", &table,
		      tabulate_statuses(&table, statistics, limits[PART_STATUSES]));
	print_section(out, "Connections", &table,
		      tabulate_connections(&table, summary, limits[PART_CONNECTIONS]));
	print_section(out, "Operations", &table,
		      tabulate_operations(&table, statistics, limits[PART_OPERATIONS]));
	tabulate_stages(&table, statistics, limits[PART_STAGES]);
	print_section(out, plan->all ? "Stages" : "Stages of the operations that took most time",
		      &table, 0);
	if (limits[PART_LATENCY])
		tabulate_latency(&table, &statistics->total.latency);
	print_section(out, "Latency", &table, 0);
	if (limits[PART_MRS])
		tabulate_mrs(&table, summary->session);
	print_section(out, filter_is_set(&summary->filter) ? "Memory regions, in the whole trace" :
							     "Memory regions", &table, 0);
	if (limits[PART_SLOWEST])
		tabulate_slowest(&table, summary);
	print_section(out, "Slowest requests, for 'rdmatrace show ID'", &table, 0);
}

static void print_missing_events(FILE *out, const struct summary *summary, unsigned int limit)
{
	unsigned int count, printed = 0;
	const struct coverage *family = session_coverage(summary->session, &count);

	for (; count && printed < limit; count--, family++) {
		struct phrase advice = missing_family(summary, family);

		if (!*advice.text)
			continue;
		if (!printed++)
			print_title(out, "More events would tell more");
		fputs("  ", out);
		print_wrapped(out, 2, advice.text);
	}
}

static void print_report(FILE *out, const void *what)
{
	const struct report_plan *plan = what;
	const struct summary *summary = plan->summary;

	print_head(out, summary);
	print_breakdowns(out, plan);
	print_findings(out, plan);
	print_tables(out, plan);
	print_missing_events(out, summary, plan->limits[PART_HINTS]);
	fputc('\n', out);
	describe_files(out, text_write_field, summary->session, plan->limits[PART_FILES], plan->all);
	if (!plan->all)
		print_field(out, "More", "--all prints every table, row and fact");
}

void text_write_report(FILE *out, const struct summary *summary, bool all)
{
	struct report_plan plan = {
		.summary = summary,
		.limits = {
			[PART_FINDINGS_IN_FULL] = 3, [PART_FINDINGS_IN_BRIEF] = 10,
			[PART_GROUPS] = 10, [PART_STATUSES] = 8, [PART_CONNECTIONS] = 16,
			[PART_OPERATIONS] = 12, [PART_STAGES] = 4, [PART_LATENCY] = 1,
			[PART_MRS] = 1, [PART_SLOWEST] = 1, [PART_HINTS] = 6, [PART_FILES] = 8,
		},
		.all = all,
	};

	for (enum report_part part = 0; all && part < REPORT_PARTS; part++)
		plan.limits[part] = NO_LIMIT;
	for (size_t i = 0; !all && i < ARRAY_SIZE(cuts) &&
			   count_lines(out, print_report, &plan) > REPORT_LINES; i++)
		plan.limits[cuts[i].part] = cuts[i].limit;
	/* These were asked for, all of them, so they take no room from the rest. */
	plan.limits[PART_INTERVALS] = NO_LIMIT;
	print_report(out, &plan);
}
