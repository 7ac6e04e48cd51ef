// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>

#include "output/safe.h"
#include "output/verdict.h"

enum style severity_style(enum severity severity)
{
	if (severity == SEVERITY_INFO)
		return STYLE_STRONG;
	return severity == SEVERITY_ERROR ? STYLE_ERROR : STYLE_WARNING;
}

static void add_recovery(struct phrase *phrase, const struct finding *finding)
{
	if (finding->recovered != RECOVERY_UNKNOWN)
		phrase_item(phrase, "%srecovered",
			    finding->recovered == RECOVERY_YES ? "" : "not ");
}

struct phrase finding_time(const struct session *session, const struct finding *finding)
{
	s64 length = time_between(finding->time_ns, finding->end_ns);
	struct wall_time wall = format_wall_time(session, finding->time_ns);
	struct phrase phrase = {};

	if (length > 0)
		phrase_add(&phrase, "%s to %s (%s)", format_moment(finding->time_ns).text,
			   format_moment(finding->end_ns).text, format_duration(length).text);
	else if (known(finding->time_ns))
		phrase_add(&phrase, "%s %s", known(length) ? "at" : "from",
			   format_moment(finding->time_ns).text);
	add_recovery(&phrase, finding);
	if (*wall.text)
		phrase_add(&phrase, "; began %s", wall.text);
	return phrase;
}

struct phrase finding_cost(const struct finding *finding)
{
	struct phrase phrase = {};

	if (!finding->requests)
		return phrase;
	phrase_add(&phrase, "%s request%s affected, %s failed, %s pending",
		   format_count(finding->requests).text, plural(finding->requests),
		   format_count(finding->failed).text, format_count(finding->pending).text);
	if (finding->resent)
		phrase_item(&phrase, "%s resent", format_count(finding->resent).text);
	if (finding->ran_twice)
		phrase_item(&phrase, "%s ran twice", format_count(finding->ran_twice).text);
	return phrase;
}

const struct finding *finding_origin(const struct summary *summary, const struct finding *finding)
{
	for (unsigned int i = 0; finding->caused_by && i < summary->finding_count; i++) {
		if (summary->findings[i].id == finding->caused_by)
			return &summary->findings[i];
	}
	return NULL;
}

/* For a side of which nothing was recorded, one family is advice enough. */
static bool is_outranked(struct session *session, const struct coverage *family)
{
	unsigned int count;
	const struct coverage *other = session_coverage(session, &count);
	bool outranked = false;

	for (; count; count--, other++) {
		if (other->protocol != family->protocol || other->side != family->side)
			continue;
		if (other->present)
			return false;
		outranked |= other->ours == family->ours ? other < family : family->ours;
	}
	return outranked;
}

/* The recorder turns on the events that both sides have, so these just did not fire. */
static bool was_silent(const struct session *session, const struct coverage *family)
{
	for (unsigned int i = 0; i < session_host_count(session); i++) {
		if (!host_fact(session_host(session, i), "recorder"))
			return false;
	}
	return family->side == SIDE_BOTH && !family->ours;
}

struct phrase missing_family(struct session *session, const struct coverage *family)
{
	struct phrase phrase = {};

	if (family->present || was_silent(session, family) || is_outranked(session, family))
		return phrase;
	phrase_add(&phrase, "%s", family->events);
	if (family->side == SIDE_CLIENT || family->side == SIDE_SERVER)
		phrase_add(&phrase, " on the %s", side_name(family->side));
	/* Some stock events of the same name say less, and some can crash the host. */
	if (family->ours && protocol_info(family->protocol)->in_kernel)
		phrase_add(&phrase, ", with rdmatrace's modules only");
	phrase_add(&phrase, ": %s", family->adds);
	return phrase;
}

/* So that it can be pasted into a shell. */
static void add_quoted(struct phrase *phrase, const char *word)
{
	const char *at = word;

	while (*at && (isalnum((u8)*at) || strchr("+,-./:=@_", *at)))
		at++;
	if (!*at) {
		phrase_add(phrase, " %s", word);
		return;
	}
	phrase_add(phrase, " '");
	for (; *word; word++)
		phrase_add(phrase, "%.*s", *word == '\'' ? 4 : 1, *word == '\'' ? "'\\''" : word);
	phrase_add(phrase, "'");
}

struct phrase show_command(const struct session *session, const char *id)
{
	struct phrase phrase = {};

	phrase_add(&phrase, "rdmatrace show %s", id);
	for (unsigned int i = 0; i < session_source_count(session); i++)
		add_quoted(&phrase, safe(session_source(session, i)->info->name).text);
	return phrase;
}

/* The worst finding, or what caused it. A gap in the trace comes after any real fault. */
static const struct finding *leading_finding(const struct summary *summary)
{
	const struct finding *leading = NULL;

	for (unsigned int i = 0; i < summary->finding_count; i++) {
		const struct finding *finding = &summary->findings[i];

		if (finding->severity >= SEVERITY_WARNING &&
		    (!leading || finding_info(leading->kind)->about_recording))
			leading = finding;
	}
	for (unsigned int i = 0; leading && i < summary->finding_count; i++) {
		const struct finding *origin = finding_origin(summary, leading);

		if (!origin || origin->severity < SEVERITY_WARNING)
			break;
		leading = origin;
	}
	return leading;
}

static void add_counts(struct phrase *phrase, const struct tally *total)
{
	phrase_add(phrase, "%s request%s completed, %s failed, %s pending",
		   format_count(total->completed).text, plural(total->completed),
		   format_count(total->errors).text, format_count(total->pending).text);
	if (total->latency.count)
		phrase_add(phrase, "; p50 %s, p99 %s",
			   format_duration(histogram_percentile(&total->latency, 50)).text,
			   format_duration(histogram_percentile(&total->latency, 99)).text);
}

static void judge_finding(struct verdict *verdict, const struct summary *summary,
			  const struct finding *finding)
{
	unsigned int others = summary_count_findings(summary, SEVERITY_WARNING) - 1;
	const struct finding_info *info = finding_info(finding->kind);
	s64 length = time_between(finding->time_ns, finding->end_ns);
	struct phrase *text = &verdict->text;

	verdict->word = info->word;
	verdict->style = severity_style(summary->findings[0].severity);
	phrase_add(text, "%s", info->headline);
	if (info->about_recording && !others) {
		phrase_add(text, "; no fault in the rest. ");
		add_counts(text, &summary->statistics.total);
		return;
	}
	if (length > 0)
		phrase_item(text, "%s", format_duration(length).text);
	add_recovery(text, finding);
	if (finding->requests)
		phrase_add(text, ". %s", finding_cost(finding).text);
	if (others)
		phrase_add(text, ". %u more finding%s", others, plural(others));
}

struct verdict verdict_of(const struct summary *summary)
{
	const struct tally *total = &summary->statistics.total;
	const struct finding *finding = leading_finding(summary);
	struct verdict verdict = { .style = STYLE_WARNING };
	const char *damage = summary->partial ? ". PARTIAL: not all could be read" : "";
	/* Traces come before logs. */
	const struct source_info *first = session_source(summary->session, 0)->info;
	bool saw_rdma = session_saw_rdma(summary->session);
	bool filtered = filter_is_set(&summary->filter);

	if (finding && (saw_rdma || !finding_info(finding->kind)->about_recording)) {
		judge_finding(&verdict, summary, finding);
		phrase_add(&verdict.text, "%s", damage);
	} else if (first->is_log) {
		verdict.word = summary->partial ? "PARTIAL" : "NO DATA";
		phrase_add(&verdict.text,
			   "this looks like a %s, and no RDMA failure is known from its %s line%s. A log cannot show that all is well",
			   first->format, format_count(summary->events).text,
			   plural(summary->events));
	} else if (!saw_rdma) {
		verdict.word = summary->partial ? "PARTIAL" : "NO DATA";
		phrase_add(&verdict.text, "no RDMA events among the %s read",
			   format_count(summary->events).text);
	} else if (summary->partial) {
		verdict.word = "PARTIAL";
		phrase_add(&verdict.text, "not all could be read; no fault in the rest. ");
		add_counts(&verdict.text, total);
	} else if (!total->completed && !total->pending) {
		verdict.word = "IDLE";
		phrase_add(&verdict.text, "no fault found, and no request %s",
			   filtered ? "passes the filter" : "in the trace");
	} else {
		verdict.word = "OK";
		verdict.style = STYLE_GOOD;
		phrase_add(&verdict.text, "no fault found%s. ", filtered ? " in this part" : "");
		add_counts(&verdict.text, total);
	}
	return verdict;
}
