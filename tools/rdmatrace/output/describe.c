// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "output/redact.h"
#include "output/safe.h"
#include "output/verdict.h"

#define CLOCKS_LISTED	4
#define UNREAD_LISTED	8

static void print_phrase(FILE *out, field_printer print, const char *label, struct phrase *phrase)
{
	if (*phrase->text)
		print(out, label, escaped(phrase->text).text);
	*phrase->text = '\0';
}

static void add_sources(struct phrase *phrase, struct session *session)
{
	static const char *const sides[] = { NULL, "client only", "server only",
					     "client and server" };
	unsigned int count, protocols = 0;
	const struct coverage *family = session_coverage(session, &count);
	enum side recorded = sides_recorded(session);
	bool ours = false, in_kernel = false;

	for (; count; count--, family++) {
		if (!family->present)
			continue;
		if (!(protocols & BIT(family->protocol)))
			phrase_item(phrase, "%s", protocol_name(family->protocol));
		protocols |= BIT(family->protocol);
		ours |= family->ours;
		in_kernel |= protocol_info(family->protocol)->in_kernel;
	}
	if (recorded && in_kernel)
		phrase_item(phrase, "%s", sides[recorded]);
	if (protocols)
		phrase_item(phrase, "%s events", ours ? "rdmatrace's" : "stock");
}

static void add_loss(struct phrase *phrase, const struct summary *summary)
{
	if (summary->lost_events)
		phrase_item(phrase, "at least %s lost", format_count(summary->lost_events).text);
	else
		phrase_item(phrase, "%s lost", summary->lost_gaps ? "some" : "none");
	if (summary->lost_gaps)
		phrase_add(phrase, " in %s gap%s", format_count(summary->lost_gaps).text,
			   plural(summary->lost_gaps));
}

static void add_bound(struct phrase *phrase, const struct session *session, const char *word,
		      const struct time_bound *bound)
{
	if (bound->kind == BOUND_FROM_START)
		phrase_item(phrase, "%s +%s", word, format_duration(bound->ns).text);
	else if (bound->kind)
		phrase_item(phrase, "%s %s", word, format_time(session, bound->ns, 6).text);
}

static void add_filter(struct phrase *phrase, const struct summary *summary)
{
	const struct filter *filter = &summary->filter;
	struct address peer = { filter->peer.host, filter->peer.port };

	add_bound(phrase, summary->session, "since", &filter->since);
	add_bound(phrase, summary->session, "until", &filter->until);
	if (peer.host)
		phrase_item(phrase, "peer %s", address_format(&peer).text);
	if (filter->peer.is_subnet)
		phrase_add(phrase, "/%u", filter->peer.prefix_bits);
	if (filter->connection)
		phrase_item(phrase, "connection #%u", filter->connection);
	if (filter->ops)
		phrase_item(phrase, "op %s", filter->ops);
	if (filter->pid)
		phrase_item(phrase, "pid %u", filter->pid);
	if (summary->findings_hidden)
		phrase_add(phrase, "; it hides %u finding%s", summary->findings_hidden,
			   plural(summary->findings_hidden));
}

static void add_clock_kind(struct phrase *phrase, const struct placed_source *source)
{
	const char *name = source->info->name;

	if (source->info->clock == CLOCK_ORDER_ONLY)
		phrase_add(phrase, "%s has a counter for a clock, which gives order but no time",
			   safe(name).text);
	else if (source->info->clock == CLOCK_TICKS && source->host->has_time && source->ticks_per_ns > 0)
		phrase_add(phrase, "%s counts ticks, not time; measured at %.1f MHz",
			   safe(name).text, source->ticks_per_ns * 1000);
	else if (source->info->clock == CLOCK_TICKS)
		phrase_add(phrase, "%s counts ticks, not time, at a rate that it does not give",
			   safe(name).text);
	if (*phrase->text && !source->host->has_time)
		phrase_add(phrase, "; record with -C mono to get stages");
}

static void add_clock_offset(struct phrase *phrase, const struct placed_source *source,
			     const struct placed_source *first)
{
	s64 offset = source->clock_offset_ns;

	phrase_add(phrase, "%s ", safe(source->info->name).text);
	if (!known(offset)) {
		phrase_add(phrase, "shares no request with %s, so their clocks cannot be lined up",
			   safe(first->info->name).text);
		return;
	}
	phrase_add(phrase, "is %s s %s %s", format_timestamp(offset < 0 ? -offset : offset).text,
		   offset < 0 ? "behind" : "ahead of", safe(first->info->name).text);
	if (known(source->clock_error_ns))
		phrase_item(phrase, "give or take %s", format_duration(source->clock_error_ns).text);
	if (fabs(source->clock_drift_ppm) >= 0.05)
		phrase_item(phrase, "drifting %+.1f ppm", source->clock_drift_ppm);
}

static void describe_source(FILE *out, field_printer print, const struct session *session,
			    unsigned int index)
{
	const struct placed_source *source = session_source(session, index);
	const struct source_info *info = source->info;
	struct phrase line = {};

	if (info->damage)
		phrase_add(&line, "%s: %s", safe(info->name).text, safe(info->damage).text);
	print_phrase(out, print, "Damage", &line);
	if (info->skipped_lines)
		phrase_add(&line, "%s line%s of %s that held no event",
			   format_count(info->skipped_lines).text, plural(info->skipped_lines),
			   safe(info->name).text);
	print_phrase(out, print, "Skipped", &line);
	if (info->passed_over)
		phrase_add(&line, "%s file%s that held no recording, such as %s",
			   format_count(info->passed_over).text, plural(info->passed_over),
			   stand_in(SECRET_FILE, info->first_passed_over));
	print_phrase(out, print, "Skipped", &line);
	if (info->missing_events)
		phrase_add(&line, "%s has %s fewer events than its header says",
			   safe(info->name).text, format_count(info->missing_events).text);
	print_phrase(out, print, "Excerpt", &line);
	add_clock_kind(&line, source);
	print_phrase(out, print, "Clock", &line);
	if (index && session_source_count(session) <= CLOCKS_LISTED)
		add_clock_offset(&line, source, session_source(session, 0));
	print_phrase(out, print, "Clock", &line);
}

/* In place of a line for each of many files. */
static void add_all_clocks(struct phrase *phrase, const struct session *session)
{
	unsigned int count = session_source_count(session), apart = 0;
	s64 error = UNKNOWN;

	for (unsigned int i = 1; i < count; i++) {
		apart += !known(session_source(session, i)->clock_offset_ns);
		error = max64(error, session_source(session, i)->clock_error_ns);
	}
	phrase_add(phrase, "%u of %u files are lined up with the first", count - 1 - apart, count - 1);
	if (known(error))
		phrase_item(phrase, "give or take %s", format_duration(error).text);
	if (apart)
		phrase_add(phrase, "; the rest share no request with it");
}

void describe_trace(FILE *out, field_printer print, const struct summary *summary)
{
	struct session *session = summary->session;
	s64 start = session_start_ns(session), end = session_end_ns(session);
	struct phrase line = {};

	if (known(time_between(start, end)) && (end > start || !summary->only_logs))
		phrase_item(&line, "%s from %s", format_duration(time_between(start, end)).text,
			    format_moment(start).text);
	add_sources(&line, session);
	phrase_add(&line, "%s%s %s%s read", *line.text ? "; " : "", format_count(summary->events).text,
		   summary->only_logs ? "line" : "event", plural(summary->events));
	if (!summary->only_logs)
		add_loss(&line, summary);
	print_phrase(out, print, summary->only_logs ? "Log" : "Trace", &line);

	phrase_add(&line, "%s", format_wall_time(session, start).text);
	print_phrase(out, print, "Began", &line);

	if (session_limit_passed(session))
		phrase_add(&line, "%s; some are left out", session_limit_passed(session));
	print_phrase(out, print, "Limit", &line);
	if (summary->statistics.groups_folded)
		phrase_add(&line,
			   "--by holds %s rows; the %s that had lost least are in " OTHERS_NAME ", with the early requests of any that came back",
			   format_count(GROUPS_MAX).text,
			   format_count(summary->statistics.groups_folded).text);
	print_phrase(out, print, "Limit", &line);

	for (unsigned int i = 0; i < UNREAD_LISTED && session_unknown_event(session, i); i++)
		phrase_item(&line, "%s", safe(session_unknown_event(session, i)).text);
	if (*line.text)
		phrase_add(&line, "%s: not known to this version, and no failure in them",
			   session_unknown_event(session, UNREAD_LISTED) ? " and more" : "");
	print_phrase(out, print, "Unread", &line);

	if (rpcs_over_tcp(session))
		phrase_add(&line,
			   "%s RPCs went over TCP, and are left out; a mount that should use RDMA needs proto=rdma (see nfsstat -m)",
			   format_count(rpcs_over_tcp(session)).text);
	print_phrase(out, print, "TCP", &line);

	for (unsigned int i = 0; i < session_source_count(session); i++)
		describe_source(out, print, session, i);
	if (session_source_count(session) > CLOCKS_LISTED)
		add_all_clocks(&line, session);
	print_phrase(out, print, "Clock", &line);
	add_filter(&line, summary);
	print_phrase(out, print, "Filter", &line);
}

static bool bears_on_faults(const struct fact *fact)
{
	static const char *const names[] = { "hostname", "trigger", "peer", "untraced_call" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!strcmp(fact->name, names[i]))
			return true;
	}
	return !strncmp(fact->name, "in flight ", strlen("in flight ")) &&
	       strcmp(fact->value, "none") != 0;
}

static bool is_first_of_host(const struct session *session, unsigned int index)
{
	for (unsigned int i = 0; i < index; i++) {
		if (session_source(session, i)->host == session_source(session, index)->host)
			return false;
	}
	return true;
}

void describe_files(FILE *out, field_printer print, const struct session *session,
		    unsigned int limit, bool all)
{
	unsigned int count = session_source_count(session);
	struct phrase line = {};

	for (unsigned int i = 0; i < count && i < limit; i++) {
		const struct placed_source *source = session_source(session, i);
		const struct fact *fact = is_first_of_host(session, i) ? source->host->facts : NULL;

		phrase_add(&line, "%s: %s", safe(source->info->name).text, source->info->format);
		if (source->info->kernel)
			phrase_item(&line, "Linux %s", source->info->kernel);
		phrase_item(&line, "%s %s%s", format_count(source->info->events).text,
			    source->info->is_log ? "line" : "event", plural(source->info->events));
		print_phrase(out, print, "File", &line);
		for (; fact; fact = fact->next) {
			if (all || bears_on_faults(fact))
				phrase_add(&line, "%s: %s", safe(fact->name).text,
					   redact_recorded(fact->value).text);
			print_phrase(out, print, "", &line);
		}
	}
	if (count > limit)
		phrase_add(&line, "and %u more", count - limit);
	print_phrase(out, print, "File", &line);
}

static void add_times(struct phrase *phrase, const struct session *session,
		      const struct finding *finding)
{
	s64 length = time_between(finding->time_ns, finding->end_ns);

	if (length > 0)
		phrase_add(phrase, "%s to %s (%s)", format_time(session, finding->time_ns, 3).text,
			   format_time(session, finding->end_ns, 3).text,
			   format_duration(length).text);
	else if (known(finding->time_ns))
		phrase_add(phrase, "%s %s", known(length) ? "at" : "from",
			   format_time(session, finding->time_ns, 3).text);
	if (finding->pattern > PATTERN_STRETCH)
		phrase_item(phrase, "%s", pattern_name(finding->pattern));
	if (finding->pattern == PATTERN_PERIODIC && known(finding->period_ns))
		phrase_item(phrase, "every %s", format_duration(finding->period_ns).text);
	add_recovery(phrase, finding);
	/* To find the place in what trace-cmd prints. */
	if (known(wall_time_ns(session, finding->time_ns)))
		phrase_add(phrase, "; timestamp %s", format_moment(finding->time_ns).text);
}

static void add_who(struct phrase *phrase, const struct finding *finding, enum role role)
{
	for (const struct finding_who *who = finding->who; who < finding->who + finding->who_count;
	     who++) {
		if (who->role == role)
			phrase_item(phrase, "%s %s (%.0f%%)", group_by_name(who->kind),
				    safe(who->name).text, 100 * who->share);
	}
}

void describe_finding(FILE *out, field_printer print, const struct session *session,
		      const struct finding *finding)
{
	const struct connection *connection = connection_resolve(finding->connection);
	struct phrase line = {};

	add_times(&line, session, finding);
	print_phrase(out, print, "When", &line);
	if (finding->party != PARTY_UNKNOWN)
		print(out, "Party", party_name(finding->party));
	if (connection)
		print(out, "Conn", safe(connection_name(connection).text).text);
	line = finding_cost(finding);
	if (finding->lost_ns > 0)
		phrase_add(&line, "%s%s lost in all", *line.text ? "; " : "",
			   format_duration(finding->lost_ns).text);
	print_phrase(out, print, "Cost", &line);
	add_who(&line, finding, ROLE_SOURCE);
	print_phrase(out, print, "Source", &line);
	add_who(&line, finding, ROLE_VICTIM);
	print_phrase(out, print, "Victims", &line);
}

static void add_data(struct phrase *phrase, const struct request *request)
{
	if (known(request->bytes))
		phrase_item(phrase, "%s", format_bytes(request->bytes).text);
	if (known(request->offset))
		phrase_item(phrase, "offset %lld", request->offset);
	if (known(request->file_id))
		phrase_item(phrase, "file %llu", (u64)request->file_id);
	else if (known(request->file_hash))
		phrase_item(phrase, "file handle hash %s", format_key(request->file_hash).text);
	if (request->device)
		phrase_item(phrase, "on %s", safe(request->device).text);
}

static void add_labelled(struct phrase *phrase, const char *label, const char *name)
{
	if (name)
		phrase_item(phrase, "%s%s", label, safe(name).text);
}

static void add_waits(struct phrase *phrase, const struct request *request)
{
	if (request->slot_wait_ns > 0)
		phrase_item(phrase, "%s for a session slot",
			    format_duration(request->slot_wait_ns).text);
	if (request->credit_wait_ns > 0)
		phrase_item(phrase, "%s for a credit", format_duration(request->credit_wait_ns).text);
	if (request->mr_wait_ns > 0)
		phrase_item(phrase, "%s for an MR", format_duration(request->mr_wait_ns).text);
	if (request->backoff_ns > 0)
		phrase_item(phrase, "%s as the server said to try again %u time%s (%s)",
			    format_duration(request->backoff_ns).text, request->deferrals,
			    plural(request->deferrals), deferral_name(request->deferral) ?: "?");
}

static void add_chunks(struct phrase *phrase, const struct request *request)
{
	for (enum chunk_kind kind = 0; kind < CHUNK_KINDS; kind++) {
		u32 segments = request->chunks[kind].segments;

		if (segments)
			phrase_item(phrase, "%s chunk of %s in %u segment%s", chunk_name(kind),
				    format_bytes(request->chunks[kind].bytes).text, segments,
				    plural(segments));
	}
	if (request->mrs)
		phrase_item(phrase, "%u MR%s", request->mrs, plural(request->mrs));
}

void describe_request(FILE *out, field_printer print, const struct session *session,
		      const struct request *request)
{
	const struct connection *connection = connection_resolve(request->connection);
	struct wall_time wall = format_wall_time(session, request->start_ns);
	struct phrase line = {};

	if (*wall.text)
		phrase_item(&line, "%s, timestamp ", wall.text);
	if (known(request->start_ns))
		phrase_add(&line, "%s", format_timestamp(request->start_ns).text);
	print_phrase(out, print, "Began", &line);

	if (connection)
		phrase_item(&line, "%s", safe(connection_name(connection).text).text);
	if (request->sides)
		phrase_item(&line, "seen from %s%s", request->sides == SIDE_BOTH ? "" : "the ",
			    request->sides == SIDE_BOTH ? "both sides" : side_name(request->sides));
	print_phrase(out, print, "Conn", &line);

	add_labelled(&line, "", request->process);
	if (request->pid)
		phrase_item(&line, "pid %d", request->pid);
	if (request->tid && request->tid != request->pid)
		phrase_item(&line, "thread %d", request->tid);
	add_labelled(&line, "user ", request->user);
	add_labelled(&line, "job ", request->job);
	print_phrase(out, print, "Process", &line);

	add_labelled(&line, "", request->file);
	add_labelled(&line, "mount ", request->mount);
	add_labelled(&line, "export ", request->export);
	print_phrase(out, print, "Path", &line);

	add_data(&line, request);
	print_phrase(out, print, "Data", &line);
	add_chunks(&line, request);
	print_phrase(out, print, "RDMA", &line);

	add_waits(&line, request);
	print_phrase(out, print, "Waited", &line);

	for (unsigned int bit = 0; bit < REQUEST_FLAG_COUNT; bit++) {
		if (request->flags & BIT(bit))
			print(out, "Note", request_flag_meaning(bit));
	}
}
