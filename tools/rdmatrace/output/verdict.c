// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdlib.h>

#include "output/safe.h"
#include "output/verdict.h"

enum style severity_style(enum severity severity)
{
	if (severity == SEVERITY_INFO)
		return STYLE_STRONG;
	return severity == SEVERITY_ERROR ? STYLE_ERROR : STYLE_WARNING;
}

void add_recovery(struct phrase *phrase, const struct finding *finding)
{
	if (finding->recovered != RECOVERY_UNKNOWN)
		phrase_item(phrase, "%srecovered",
			    finding->recovered == RECOVERY_YES ? "" : "not ");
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

bool made_by_recorder(const struct session *session)
{
	for (unsigned int i = 0; i < session_host_count(session); i++) {
		if (!host_fact(session_host(session, i), "recorder"))
			return false;
	}
	return true;
}

u64 rpcs_over_tcp(const struct session *session)
{
	u64 count = 0;

	for (unsigned int i = 0; i < session_host_count(session); i++)
		count += strtoull(host_fact(session_host(session, i), "RPCs over TCP") ?: "", NULL, 10);
	return count;
}

static bool has_full_profile(const struct session *session)
{
	for (unsigned int i = 0; i < session_host_count(session); i++) {
		if (strcmp(host_fact(session_host(session, i), "profile") ?: "", "full") != 0)
			return false;
	}
	return true;
}

static bool has_only_untimed_requests(const struct summary *summary, enum protocol_id protocol)
{
	bool any = false;

	for_each_group(operation, summary->statistics.operations) {
		if (operation->key.number == protocol && operation->tally.latency.count)
			return false;
		any |= operation->key.number == protocol;
	}
	return any;
}

/* How the recorder would get @family. NULL if it had those events on, and none fired. */
static const char *record_command(const struct summary *summary, const struct coverage *family)
{
	if (family->ours || (family->side != SIDE_BOTH &&
			     !(sides_recorded(summary->session) & family->side)))
		return "rdmatrace record";
	if (family->side != SIDE_BOTH)
		return has_full_profile(summary->session) ? NULL : "rdmatrace record --profile full";
	/* Release 0.1 left off the events that time a block server's requests. */
	return has_only_untimed_requests(summary, family->protocol) ? family->events : NULL;
}

struct phrase missing_family(const struct summary *summary, const struct coverage *family)
{
	bool in_kernel = protocol_info(family->protocol)->in_kernel;
	const char *how = family->events;
	struct phrase phrase = {};

	if (in_kernel && made_by_recorder(summary->session))
		how = record_command(summary, family);
	if (!how || family->present || is_outranked(summary->session, family))
		return phrase;
	phrase_add(&phrase, "%s", how);
	if (family->side == SIDE_CLIENT || family->side == SIDE_SERVER)
		phrase_add(&phrase, " on the %s", side_name(family->side));
	/* Some stock events of the same name say less, and some can crash the host. */
	if (family->ours && in_kernel)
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

struct phrase file_argument(const struct session *session, unsigned int source)
{
	const struct source_info *info = session_source(session, source)->info;
	struct phrase argument = {};

	/* A folder or an archive is named once, for all that it holds. */
	for (unsigned int i = 0; info->argument && i < source; i++)
		if (session_source(session, i)->info->argument == info->argument)
			return argument;
	add_quoted(&argument, stand_in(SECRET_FILE, info->argument ?: info->name));
	return argument;
}

/* They come ordered, but a gap in the trace says less than any fault or blind spot. */
static const struct finding *leading_finding(const struct summary *summary)
{
	const struct finding *leading = NULL;

	for (unsigned int i = 0; i < summary->finding_count; i++) {
		const struct finding *finding = &summary->findings[i];

		if (finding->severity >= SEVERITY_WARNING &&
		    (!leading || (finding_info(leading->kind)->about_recording &&
				  finding->kind != FINDING_EVENTS_LOST)))
			leading = finding;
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

/* Whoever is behind most of it is what an operator has to stop or move. */
static void add_source(struct phrase *phrase, const struct finding *finding)
{
	for (const struct finding_who *who = finding->who; who < finding->who + finding->who_count;
	     who++) {
		if (who->role == ROLE_SOURCE && who->share >= 0.5) {
			phrase_add(phrase, " (%s %s)", group_by_name(who->kind), safe(who->name).text);
			return;
		}
	}
}

static void judge_finding(struct verdict *verdict, const struct summary *summary,
			  const struct finding *finding)
{
	unsigned int others = summary_count_findings(summary, SEVERITY_WARNING) - 1;
	const struct finding_info *info = finding_info(finding->kind);
	s64 length = time_between(finding->time_ns, finding->end_ns);
	struct phrase *text = &verdict->text;

	verdict->word = finding->word ?: info->word;
	if (summary_count_findings(summary, SEVERITY_ERROR))
		verdict->style = STYLE_ERROR;
	phrase_add(text, "%s", finding->headline);
	if (info->about_recording) {
		phrase_add(text, "; no fault in the rest. ");
		add_counts(text, &summary->statistics.total);
		return;
	}
	add_source(text, finding);
	if (known(finding->period_ns) && finding->pattern == PATTERN_PERIODIC)
		phrase_item(text, "every %s", format_duration(finding->period_ns).text);
	else if (length > 0)
		phrase_item(text, "%s", format_duration(length).text);
	add_recovery(text, finding);
	if (finding->requests)
		phrase_add(text, ". %s", finding_cost(finding).text);
	if (others)
		phrase_add(text, ". %u more finding%s", others, plural(others));
}

static void judge_absence(struct verdict *verdict, const struct summary *summary)
{
	u64 over_tcp = rpcs_over_tcp(summary->session);

	verdict->word = summary->partial ? "PARTIAL" : "NO DATA";
	if (summary->only_logs)
		phrase_add(&verdict->text,
			   "this looks like a %s, and no RDMA failure is known from its %s line%s. A log cannot show that all is well",
			   session_source(summary->session, 0)->info->format,
			   format_count(summary->events).text, plural(summary->events));
	else if (over_tcp)
		phrase_add(&verdict->text, "the NFS I/O in this trace went over TCP, not RDMA");
	else
		phrase_add(&verdict->text, "no RDMA events among the %s read",
			   format_count(summary->events).text);
}

struct verdict verdict_of(const struct summary *summary)
{
	const struct tally *total = &summary->statistics.total;
	const struct finding *finding = leading_finding(summary);
	struct verdict verdict = { .style = STYLE_WARNING };
	const char *damage = summary->partial ? ". PARTIAL: not all could be read" : "";

	if (summary_lacks_rdma(summary)) {
		judge_absence(&verdict, summary);
	} else if (summary->matches_nothing) {
		verdict.word = "NO MATCH";
		phrase_add(&verdict.text, "nothing in the trace passes the filter; it has %s request%s%s",
			   format_count(summary->left_out).text, plural(summary->left_out), damage);
	} else if (finding) {
		judge_finding(&verdict, summary, finding);
		phrase_add(&verdict.text, "%s", damage);
	} else if (summary->partial) {
		verdict.word = "PARTIAL";
		phrase_add(&verdict.text, "not all could be read; no fault in the rest. ");
		add_counts(&verdict.text, total);
	} else if (!total->completed && !total->pending) {
		verdict.word = "IDLE";
		phrase_add(&verdict.text, "no fault found, and no request %s",
			   rpcs_over_tcp(summary->session) ? "over RDMA: the NFS I/O went over TCP" :
							     "in the trace");
	} else {
		verdict.word = "OK";
		verdict.style = STYLE_GOOD;
		phrase_add(&verdict.text, "no fault found%s. ",
			   filter_is_set(&summary->filter) ? " in this part" : "");
		add_counts(&verdict.text, total);
	}
	return verdict;
}
