// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "output/redact.h"
#include "output/safe.h"
#include "output/verdict.h"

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

static void add_bound(struct phrase *phrase, const char *word, const struct time_bound *bound)
{
	if (bound->set && bound->relative)
		phrase_item(phrase, "%s +%s", word, format_duration(bound->ns).text);
	else if (bound->set)
		phrase_item(phrase, "%s %s", word, format_timestamp(bound->ns).text);
}

static void add_filter(struct phrase *phrase, const struct summary *summary)
{
	const struct filter *filter = &summary->filter;

	add_bound(phrase, "since", &filter->since);
	add_bound(phrase, "until", &filter->until);
	if (filter->peer.host)
		phrase_item(phrase, "peer %s", safe(address_format(&filter->peer).text).text);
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

void describe_trace(FILE *out, field_printer print, const struct summary *summary)
{
	struct session *session = summary->session;
	s64 start = session_start_ns(session), end = session_end_ns(session);
	struct phrase line = {};

	if (known(time_between(start, end)))
		phrase_item(&line, "%s from %s", format_duration(time_between(start, end)).text,
			    format_moment(start).text);
	add_sources(&line, session);
	phrase_add(&line, "%s%s event%s read", *line.text ? "; " : "",
		   format_count(summary->events).text, plural(summary->events));
	add_loss(&line, summary);
	print_phrase(out, print, "Trace", &line);

	phrase_add(&line, "%s", format_wall_time(session, start).text);
	print_phrase(out, print, "Began", &line);

	if (session_limit_passed(session))
		phrase_add(&line, "%s; some are left out", session_limit_passed(session));
	print_phrase(out, print, "Limit", &line);

	for (unsigned int i = 0; i < 8 && session_unknown_event(session, i); i++)
		phrase_item(&line, "%s", safe(session_unknown_event(session, i)).text);
	if (*line.text)
		phrase_add(&line, "%s: not known to this version, and no failure in them",
			   session_unknown_event(session, 8) ? " and more" : "");
	print_phrase(out, print, "Unread", &line);

	for (unsigned int i = 0; i < session_source_count(session); i++) {
		const struct placed_source *source = session_source(session, i);
		const struct source_info *info = source->info;

		if (info->damage)
			phrase_add(&line, "%s: %s", safe(info->name).text, safe(info->damage).text);
		print_phrase(out, print, "Damage", &line);
		if (info->skipped_lines)
			phrase_add(&line, "%s line%s of %s that held no event",
				   format_count(info->skipped_lines).text,
				   plural(info->skipped_lines), safe(info->name).text);
		print_phrase(out, print, "Skipped", &line);
		if (info->missing_events)
			phrase_add(&line, "%s has %s fewer events than its header says",
				   safe(info->name).text, format_count(info->missing_events).text);
		print_phrase(out, print, "Excerpt", &line);
		add_clock_kind(&line, source);
		print_phrase(out, print, "Clock", &line);
		if (i)
			add_clock_offset(&line, source, session_source(session, 0));
		print_phrase(out, print, "Clock", &line);
	}
	add_filter(&line, summary);
	print_phrase(out, print, "Filter", &line);
}

void describe_files(FILE *out, field_printer print, const struct session *session)
{
	struct phrase line = {};

	for (unsigned int i = 0; i < session_source_count(session); i++) {
		const struct placed_source *source = session_source(session, i);

		phrase_add(&line, "%s: %s", safe(source->info->name).text, source->info->format);
		if (source->info->kernel)
			phrase_item(&line, "Linux %s", source->info->kernel);
		phrase_item(&line, "%s event%s", format_count(source->info->events).text,
			    plural(source->info->events));
		print_phrase(out, print, "File", &line);
		for (const struct fact *fact = source->host->facts; fact; fact = fact->next) {
			phrase_add(&line, "%s: %s", safe(fact->name).text,
				   redact_recorded(fact->value).text);
			print_phrase(out, print, "", &line);
		}
	}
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

	if (known(request->start_ns))
		phrase_item(&line, "%s", format_timestamp(request->start_ns).text);
	if (*wall.text)
		phrase_item(&line, "%s", wall.text);
	print_phrase(out, print, "Began", &line);

	if (connection)
		phrase_item(&line, "%s", safe(connection_name(connection).text).text);
	if (request->sides)
		phrase_item(&line, "seen from %s%s", request->sides == SIDE_BOTH ? "" : "the ",
			    request->sides == SIDE_BOTH ? "both sides" : side_name(request->sides));
	print_phrase(out, print, "Conn", &line);

	if (request->process)
		phrase_item(&line, "%s", safe(request->process).text);
	if (request->pid)
		phrase_item(&line, "pid %d", request->pid);
	print_phrase(out, print, "Process", &line);

	add_data(&line, request);
	print_phrase(out, print, "Data", &line);
	add_chunks(&line, request);
	print_phrase(out, print, "RDMA", &line);

	if (request->credit_wait_ns > 0)
		phrase_item(&line, "%s for a credit",
			    format_duration(request->credit_wait_ns).text);
	if (request->mr_wait_ns > 0)
		phrase_item(&line, "%s for an MR", format_duration(request->mr_wait_ns).text);
	print_phrase(out, print, "Waited", &line);

	for (unsigned int bit = 0; bit < REQUEST_FLAG_COUNT; bit++) {
		if (request->flags & BIT(bit))
			print(out, "Note", request_flag_meaning(bit));
	}
}
