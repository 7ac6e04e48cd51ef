// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "input/log/anchors.h"
#include "input/log/log.h"
#include "input/log/stamp.h"
#include "input/reader.h"
#include "input/text/lines.h"
#include "lib/hash.h"

#define SURVEY_LINES	1000
/* A pipe may never end, and what was read of it has to be kept. */
#define PIPE_SEARCH_MAX	(64 << 20)
#define LINES_AFTER	8
#define DUMP_DIGITS	32
#define PREFIX_MAX	96
#define LOG_LINE_MAX	1024

struct log_source {
	struct source source;
	const struct anchors *anchors;
	struct lines lines;
	struct stamp_reader stamps;
	s64 time;		/* of the last line that had one; or UNKNOWN */
	bool dated;
	unsigned int lines_after;
	struct event event;
	char line[LOG_LINE_MAX];
};

struct log_survey {
	const char *format;	/* NULL if nothing looks like a log */
	s64 first_time;
	bool has_anchor;
	bool binary;
};

static struct log_source *to_log(struct source *source)
{
	return container_of(source, struct log_source, source);
}

static struct text prefix_of(struct text line, const char *anchor)
{
	return (struct text){ line.start,
			      anchor ?: line.start + min64(text_length(line), PREFIX_MAX) };
}

/* A line with no time, or with one of the other kind, has that of the line before. */
static void take_time(struct log_source *log, struct text prefix)
{
	s64 time = stamp_time(&log->stamps, prefix);

	if (!known(time) || log->dated != (time >= DATE_MIN))
		return;
	log->time = time;
	source_count(&log->source, 0, time, time);
}

static struct event *make_event(struct log_source *log, struct text line, const char *anchor)
{
	size_t length = min64(text_length(line), LOG_LINE_MAX - 1);
	struct text prefix = prefix_of(line, anchor), host = stamp_host(prefix);
	struct event *event = &log->event;
	/* A progress bar can put any length of text before a message. */
	const char *start = anchor && anchor - line.start > LOG_LINE_MAX / 2 ?
			    anchor - LOG_LINE_MAX / 4 : line.start;

	take_time(log, prefix);
	length = min64(length, line.end - start);
	memcpy(log->line, start, length);
	log->line[length] = 0;
	event->time = max64(log->time, 0);
	/* Files that overlap are matched by their events' time and thread. */
	event->pid = hash_bytes(start, length) & INT32_MAX;
	event->values[LOG_SLOT_HOST] = (struct value){ .bytes = host.start,
						       .length = text_length(host) };
	event->present = BIT(LOG_SLOT_HOST) | (known(log->time) ? BIT(LOG_SLOT_TIMED) : 0);
	return event;
}

static bool may_be_dump(struct text line)
{
	if (text_length(line) < DUMP_DIGITS)
		return false;
	for (const char *at = line.end - DUMP_DIGITS; at < line.end; at++)
		if (*at != ' ' && hex_value(*at) >= 16)
			return false;
	return true;
}

static struct event *log_next(struct source *source)
{
	struct log_source *log = to_log(source);
	struct lines *lines = &log->lines;
	struct event *event = NULL;
	unsigned int index;
	struct text line;

	while (!event && lines_next(lines, &line)) {
		const char *anchor = anchors_find(log->anchors, line, &index);

		if (!anchor && (!log->lines_after || !text_length(line)))
			continue;
		log->lines_after = anchor ? LINES_AFTER : log->lines_after - 1;
		if (anchor || may_be_dump(line))
			event = make_event(log, line, anchor);
	}
	source->info.events = lines->number;
	source->info.bytes_read = stream_position(lines->stream);
	if (!event && stream_error(lines->stream))
		source_damage(source, "%s, after line %llu", stream_error(lines->stream),
			      lines->number);
	else if (!event && lines->too_long)
		source_damage(source, "line %llu is longer than the limit of %d bytes",
			      lines->number + 1, LINE_LENGTH_MAX);
	return event;
}

static const char *log_process(struct source *source, const struct event *event)
{
	return NULL;
}

static char *log_describe(struct source *source, const struct event *event)
{
	return xstrdup(event->text);
}

static void log_rewind(struct source *source)
{
	struct log_source *log = to_log(source);

	if (!stream_rewind(log->lines.stream))
		die("%s: %s", source->info.name, stream_error(log->lines.stream));
	lines_start(&log->lines, log->lines.stream);
	source_reset_counts(source);
	log->stamps = (struct stamp_reader){};
	log->time = UNKNOWN;
	log->lines_after = 0;
}

static void log_close(struct source *source)
{
	struct log_source *log = to_log(source);

	stream_close(log->lines.stream);
	lines_release(&log->lines);
	free(source->info.damage);
	free(log);
}

static const struct source_ops log_ops = {
	.next = log_next,
	.process = log_process,
	.describe = log_describe,
	.rewind = log_rewind,
	.close = log_close,
};

static const char *format_of(struct text line, s64 time)
{
	if (text_after(line, " NCCL "))
		return "log of NCCL";
	if (text_after(line, " UCX ") || text_after(line, " ib_mlx5_log.c:"))
		return "log of UCX";
	if (!known(time))
		return NULL;
	if (*line.start == '[' || time < DATE_MIN)
		return "kernel log";
	return "system log";
}

/* The first line with an anchor has the last word on the form, as its kind is what is read. */
static struct log_survey survey_log(struct lines *lines, const struct anchors *anchors, bool named)
{
	struct log_survey survey = { .first_time = UNKNOWN };
	struct stamp_reader stamps = {};
	unsigned int index, like_log = 0;
	struct text line;

	while (!survey.has_anchor && lines_next(lines, &line)) {
		const char *anchor = anchors_find(anchors, line, &index), *format;
		s64 time;

		if (!anchor && lines->number > SURVEY_LINES) {
			if ((named && like_log) || (survey.binary && !like_log) ||
			    (!stream_total(lines->stream) &&
			     stream_position(lines->stream) > PIPE_SEARCH_MAX))
				break;
			continue;
		}
		survey.has_anchor = anchor;
		survey.binary |= !!memchr(line.start, 0, text_length(line));
		time = stamp_time(&stamps, prefix_of(line, anchor));
		format = format_of(line, time);
		if (known(time) && (anchor || !known(survey.first_time)))
			survey.first_time = time;
		if (format && (anchor || !survey.format))
			survey.format = format;
		like_log += !!format;
	}
	/* A mail has a date or two as well. */
	if (!survey.has_anchor &&
	    (!named || like_log * 4LL < min64(lines->number, SURVEY_LINES)))
		survey.format = NULL;
	else if (survey.has_anchor && !survey.format && !survey.binary)
		survey.format = "log";
	return survey;
}

struct source *log_open(struct lines *lines, const struct event_table *wanted, bool rewindable,
			bool named)
{
	int index = event_table_find(wanted, LOG_SYSTEM, LOG_EVENT);
	struct log_survey survey;
	struct log_source *log;

	if (index < 0 || !stream_rewind(lines->stream))
		return NULL;
	lines_start(lines, lines->stream);
	survey = survey_log(lines, wanted->log_anchors, named);
	if (!survey.format)
		return NULL;

	log = xzalloc(sizeof(*log));
	log->anchors = wanted->log_anchors;
	log->lines = *lines;
	log->dated = survey.first_time >= DATE_MIN;
	log->event = (struct event){
		.spec = wanted->specs[index],
		.spec_index = index,
		.name = LOG_EVENT,
		.cpu = -1,
		.source = &log->source,
		.text = log->line,
	};
	log->source.ops = &log_ops;
	log->source.info.is_log = true;
	log->source.info.format = survey.format;
	log->source.info.wall_offset_ns = log->dated ? 0 : UNKNOWN;
	log->source.info.bytes_total = stream_total(lines->stream);
	log_rewind(&log->source);
	if (!rewindable)
		stream_forget(lines->stream);
	return &log->source;
}
