// SPDX-License-Identifier: GPL-2.0
/*
 * An event's line has a group of fields for each spec of its name, in the order
 * of the table. Where a later release's specs no longer match the groups, each
 * takes the fields that it knows from all of them.
 */
#include <stdlib.h>

#include "input/log/log.h"
#include "input/needs.h"
#include "input/origin.h"
#include "input/reader.h"
#include "input/text/lines.h"
#include "input/transcript/transcript.h"

#define WORDS_MAX	512
#define ORIGINS_MAX	65536
#define LACKS		"lacks:"

enum { AT_TIME, AT_CPU, AT_PID, AT_TID, AT_TGID, AT_PROCESS, AT_SYSTEM, AT_NAME, AT_TEXT, AT_FIELDS };

struct transcript_spec {
	struct needs needs;
	unsigned int place, namesakes;	/* among the specs of its name */
};

struct transcript {
	struct source source;
	const struct event_table *wanted;
	struct transcript_spec *specs;
	struct lines lines;
	struct event event;
	struct trace_origins origins;
	bool ended;
	char *line;
	struct text words[WORDS_MAX];	/* of @line; unescaped, and each followed by a zero */
	unsigned int word_count;
};

static struct transcript *to_transcript(struct source *source)
{
	return container_of(source, struct transcript, source);
}

static bool read_words(struct transcript *transcript)
{
	struct text line;
	char *to;

	if (!lines_next(&transcript->lines, &line) || transcript->lines.unterminated)
		return false;
	to = transcript->line = xreallocarray(transcript->line, text_length(line) + 1, 1);
	transcript->word_count = 0;
	for (const char *at = line.start; at < line.end && transcript->word_count < WORDS_MAX; at++) {
		const char *start = to;

		for (; at < line.end && *at != ' '; at++) {
			*to++ = *at;
			if (*at != '\\' || line.end - at < 4)
				continue;
			to[-1] = (char)((at[1] & 3) << 6 | (at[2] & 7) << 3 | (at[3] & 7));
			at += 3;
		}
		transcript->words[transcript->word_count++] = (struct text){ start, to };
		*to++ = '\0';
	}
	return true;
}

static const char *word_at(const struct transcript *transcript, unsigned int index)
{
	return index < transcript->word_count ? transcript->words[index].start : "";
}

static s64 number_at(const struct transcript *transcript, unsigned int index)
{
	return strtoll(word_at(transcript, index), NULL, 10);
}

static s64 time_at(const struct transcript *transcript, unsigned int index)
{
	s64 time = number_at(transcript, index);

	return known(time) ? bounded(time, TIME_MAX) : UNKNOWN;
}

static const char *text_at(const struct transcript *transcript, unsigned int index)
{
	return *word_at(transcript, index) == '"' ? word_at(transcript, index) + 1 : NULL;
}

static const char *name_at(const struct transcript *transcript, unsigned int index)
{
	return text_at(transcript, index) ? intern_string(text_at(transcript, index)) : NULL;
}

static void take_field(struct event *event, const struct event_spec *spec, struct text word)
{
	const char *equals = memchr(word.start, '=', text_length(word));
	const struct field_spec *field = equals ? spec_field(spec, word.start, equals - word.start) :
						  NULL;

	if (!field)
		return;
	event->present |= BIT(field->slot);
	if (field->type == FIELD_NUMBER)
		event->values[field->slot] = (struct value){ .number = strtoll(equals + 1, NULL, 10) };
	else
		event->values[field->slot] = (struct value){ .bytes = equals + 1,
							     .length = word.end - equals - 1 };
}

static bool transcript_read_as(const struct event *event, unsigned int index, struct event *out)
{
	static const struct event_spec log_fields = {
		.fields = { STRING("host", LOG_SLOT_HOST), NUMBER("timed", LOG_SLOT_TIMED) },
	};
	const struct transcript *transcript = to_transcript(event->source);
	const struct transcript_spec *about = &transcript->specs[index];
	const struct event_spec *spec = transcript->wanted->specs[index];
	unsigned int groups = 0, group = 0;
	bool is_whole = true;

	for (unsigned int i = AT_FIELDS; i < transcript->word_count; i++)
		groups += !strcmp(word_at(transcript, i), "|");
	out->spec = spec;
	out->spec_index = index;
	out->present = 0;
	out->lacks = NULL;
	memset(out->values, 0, sizeof(*out->values));
	for (unsigned int i = AT_FIELDS; i < transcript->word_count; i++) {
		struct text word = transcript->words[i];

		group += !strcmp(word.start, "|");
		if (groups == about->namesakes && group != about->place + 1)
			continue;
		if (groups == about->namesakes && !strcmp(word.start, "foreign"))
			return false;
		is_whole &= !text_starts(word, LACKS);
		take_field(out, event->source->info.is_log ? &log_fields : spec, word);
	}
	/* A spec that names no needs was content with the fields of the text's pattern. */
	if (spec->needs || !is_whole || groups != about->namesakes || !event->text)
		out->lacks = needs_unmet(&about->needs, out->present);
	return true;
}

static bool take_event(struct transcript *transcript)
{
	const char *name = name_at(transcript, AT_NAME);
	struct event *event = &transcript->event;
	int index = name ? event_table_find(transcript->wanted, text_at(transcript, AT_SYSTEM), name) :
			   -1;

	event->time = bounded(number_at(transcript, AT_TIME), TIME_MAX);
	event->cpu = (int)max64(bounded(number_at(transcript, AT_CPU), CPUS_MAX - 1), -1);
	event->pid = (s32)number_at(transcript, AT_PID);
	event->tid = (s32)number_at(transcript, AT_TID);
	event->tgid = (s32)number_at(transcript, AT_TGID);
	event->name = name;
	event->text = text_at(transcript, AT_TEXT);
	if (!name || (transcript->source.info.is_log && !event->text)) {
		source_damage(&transcript->source, "line %llu is no event", transcript->lines.number);
		return false;
	}
	transcript->source.info.events++;
	if (known(transcript->source.info.first_time))
		source_count(&transcript->source, 0, UNKNOWN, event->time);
	if (index < 0 || transcript->source.info.is_log != !strcmp(name, LOG_EVENT))
		return false;
	return transcript_read_as(event, index, event);
}

static void take_loss(struct transcript *transcript)
{
	struct event *event = &transcript->event;
	s64 count = number_at(transcript, 3);

	event->time = bounded(number_at(transcript, 1), TIME_MAX);
	event->cpu = (int)max64(bounded(number_at(transcript, 2), CPUS_MAX - 1), -1);
	source_mark_loss(&transcript->source, event, count < 0 ? UNKNOWN : min64(count, UINT32_MAX),
			 time_at(transcript, 4), number_at(transcript, 5));
	event->lost.damaged = number_at(transcript, 6);
	event->lost.blocked = number_at(transcript, 7);
}

static void take_origin(struct transcript *transcript)
{
	s64 rank = number_at(transcript, 3);

	if (table_count(&transcript->origins.all) == ORIGINS_MAX) {
		source_damage(&transcript->source, "it names more than the limit of %d tracers",
			      ORIGINS_MAX);
		return;
	}
	transcript->event.origin = origin_get(&transcript->origins, name_at(transcript, 4),
					      number_at(transcript, 1), number_at(transcript, 2),
					      rank < 0 ? UNKNOWN : rank);
	transcript->source.info.machines = table_count(&transcript->origins.machines);
}

static void take_end(struct transcript *transcript)
{
	struct source_info *info = &transcript->source.info;

	info->events = max64(number_at(transcript, 1), 0);
	info->last_time = max64(info->last_time, time_at(transcript, 2));
	info->skipped_lines = max64(number_at(transcript, 3), 0);
	info->missing_events = max64(number_at(transcript, 4), 0);
	if (number_at(transcript, 5))
		source_damage(&transcript->source, "the recording that it was made from is damaged");
	/* A recording's total can be more than its gaps own up to. */
	info->lost_events = max64(info->lost_events, number_at(transcript, 6));
	transcript->ended = true;
}

static struct event *transcript_next(struct source *source)
{
	struct transcript *transcript = to_transcript(source);

	while (!transcript->ended && read_words(transcript)) {
		source->info.bytes_read = stream_position(transcript->lines.stream);
		if (!strcmp(word_at(transcript, 0), "lost")) {
			take_loss(transcript);
			return &transcript->event;
		}
		if (!strcmp(word_at(transcript, 0), "end"))
			take_end(transcript);
		else if (!strcmp(word_at(transcript, 0), "from"))
			take_origin(transcript);
		else if (take_event(transcript))
			return &transcript->event;
	}
	if (!transcript->ended)
		source_damage(source, "it is cut short after line %llu", transcript->lines.number);
	return NULL;
}

static const char *transcript_process(struct source *source, const struct event *event)
{
	return name_at(to_transcript(source), AT_PROCESS);
}

static char *transcript_describe(struct source *source, const struct event *event)
{
	const struct field_spec *field = event->spec->fields;
	char *text = xstrdup(event->text ?: "");

	for (; field < event->spec->fields + EVENT_FIELDS_MAX && field->name; field++) {
		const struct value *value = &event->values[field->slot];
		const char *gap = *text ? " " : "";
		char *before = text;

		if (!event_has(event, field->slot))
			continue;
		if (field->type != FIELD_NUMBER)
			text = xasprintf("%s%s%s=%.*s", before, gap, field->name, (int)value->length,
					 value->bytes);
		else if (!strcmp(field->name, "xid"))
			text = xasprintf("%s%sxid=0x%08x", before, gap, (u32)value->number);
		else
			text = xasprintf("%s%s%s=%lld", before, gap, field->name, value->number);
		free(before);
	}
	return text;
}

/* Returns the format that the first line names. */
static s64 read_header(struct transcript *transcript, struct stream *stream)
{
	struct source_info *info = &transcript->source.info;

	lines_start(&transcript->lines, stream);
	source_reset_counts(&transcript->source);
	transcript->ended = false;
	if (!read_words(transcript))
		return 0;
	info->is_log = number_at(transcript, 2);
	info->clock = min64(max64(number_at(transcript, 3), 0), CLOCK_ORDER_ONLY);
	info->wall_offset_ns = time_at(transcript, 4);
	info->first_time = time_at(transcript, 5);
	info->last_time = info->first_time;
	info->kernel = name_at(transcript, 6);
	info->format = info->is_log ? "transcript of a log" : "transcript";
	info->bytes_total = stream_total(stream);
	return number_at(transcript, 1);
}

static void transcript_rewind(struct source *source)
{
	struct stream *stream = to_transcript(source)->lines.stream;

	if (!stream_rewind(stream))
		die("%s: %s", source->info.name, stream_error(stream));
	read_header(to_transcript(source), stream);
}

static void transcript_close(struct source *source)
{
	struct transcript *transcript = to_transcript(source);

	stream_close(transcript->lines.stream);
	lines_release(&transcript->lines);
	free(source->info.damage);
	origins_free(&transcript->origins);
	free(transcript->specs);
	free(transcript->line);
	free(transcript);
}

static struct transcript_spec *describe_specs(const struct event_table *wanted)
{
	struct transcript_spec *specs = xzalloc(wanted->count * sizeof(*specs));

	for (unsigned int i = 0; i < wanted->count; i++) {
		needs_init(&specs[i].needs, wanted->specs[i]);
		for (unsigned int other = 0; other < wanted->count; other++) {
			if (strcmp(wanted->specs[other]->name, wanted->specs[i]->name))
				continue;
			specs[i].place += other < i;
			specs[i].namesakes++;
		}
	}
	return specs;
}

struct source *transcript_open(struct stream *stream, const struct event_table *wanted, char **error)
{
	static const struct source_ops ops = {
		.next = transcript_next,
		.process = transcript_process,
		.describe = transcript_describe,
		.rewind = transcript_rewind,
		.close = transcript_close,
	};
	struct transcript *transcript = xzalloc(sizeof(*transcript));
	s64 format = read_header(transcript, stream);

	if (format != TRANSCRIPT_FORMAT) {
		*error = xstrdup(format > TRANSCRIPT_FORMAT ?
				 "this transcript was made by a later release of rdmatrace" :
				 "the transcript's first line is damaged");
		transcript_close(&transcript->source);
		return NULL;
	}
	transcript->source.ops = &ops;
	transcript->wanted = wanted;
	transcript->specs = describe_specs(wanted);
	transcript->event.source = &transcript->source;
	transcript->event.read_as = transcript_read_as;
	return &transcript->source;
}
