// SPDX-License-Identifier: GPL-2.0
/* The text that the kernel, trace-cmd or perf prints, as a source. */
#include <stdlib.h>

#include "input/log/log.h"
#include "input/text/reorder.h"

/* trace_pipe can hand out one CPU's events just after a later one of another's. */
#define STEP_BACK_MAX	NSEC_PER_SEC

struct text_source {
	struct source source;
	const struct event_table *wanted;
	struct stream *stream;
	struct lines lines;
	struct event_names *names;
	struct text_layout layout;
	struct reorder reorder;
	const struct record *record;
	s64 latest;
	struct event event;
	struct record_reader reader;
};

static struct text_source *to_text(struct source *source)
{
	return container_of(source, struct text_source, source);
}

static const struct record *next_record(struct text_source *text)
{
	const struct record *record;

	if (text->layout.form == FORM_PERF_TRACE)
		record = reorder_next(&text->reorder, &text->reader);
	else
		record = record_reader_next(&text->reader);
	if (record && record->time + STEP_BACK_MAX < text->latest)
		source_damage(&text->source,
			      "time goes back in line %llu; give each recording a file of its own, in order of time",
			      record->line);
	if (record)
		text->latest = record->time;
	return record;
}

static void read_fields(struct text_source *text, unsigned int spec_index, struct event *event)
{
	struct field_reader *reader = event_names_reader(text->names, spec_index);
	struct text fields = record_fields(text->record);

	event->spec_index = spec_index;
	event->spec = text->wanted->specs[spec_index];
	if (text->record->form != FORM_PERF_TRACE || !field_reader_read_plain(reader, fields, event))
		field_reader_read(reader, fields, event);
}

static bool text_read_as(const struct event *event, unsigned int spec_index, struct event *out)
{
	struct text_source *text = to_text(event->source);

	if (text->record->has_system &&
	    strcmp(event->spec->system, text->wanted->specs[spec_index]->system))
		return false;
	read_fields(text, spec_index, out);
	return true;
}

static struct event *text_next(struct source *source)
{
	struct text_source *text = to_text(source);
	const struct record *record = next_record(text);
	struct event *event = &text->event;

	text->record = record;
	source->info.bytes_read = stream_position(text->stream);
	if (!record)
		return NULL;
	event->time = record->time;
	event->cpu = record->cpu;
	if (!record->name) {
		source_mark_loss(source, event, record->lost, record->since, record->wrapped);
		return event;
	}
	event->pid = record->pid;
	event->tgid = record->tgid;
	event->name = record->name;
	event->text = record_fields(record).start;
	read_fields(text, record->spec_index, event);
	return event;
}

static const char *text_process(struct source *source, const struct event *event)
{
	const struct record *record = to_text(source)->record;

	if (!record)
		return NULL;
	return process_name((struct text){ record->text, record->text + record->process_length },
			    record->form);
}

static char *text_describe(struct source *source, const struct event *event)
{
	const struct record *record = to_text(source)->record;

	return xstrdup(record && record->name ? record_fields(record).start : "");
}

static void start(struct text_source *text)
{
	source_reset_counts(&text->source);
	reorder_clear(&text->reorder);
	record_reader_start(&text->reader, &text->source, &text->lines, text->names, &text->layout);
	text->record = NULL;
	text->latest = UNKNOWN;
}

static void text_rewind(struct source *source)
{
	struct text_source *text = to_text(source);

	if (!stream_rewind(text->stream))
		die("%s: %s", source->info.name, stream_error(text->stream));
	lines_start(&text->lines, text->stream);
	start(text);
}

static void text_close(struct source *source)
{
	struct text_source *text = to_text(source);

	reorder_clear(&text->reorder);
	record_reader_release(&text->reader);
	event_names_free(text->names);
	lines_release(&text->lines);
	if (text->stream)
		stream_close(text->stream);
	free(source->info.damage);
	free(text);
}

static const struct source_ops text_ops = {
	.next = text_next,
	.process = text_process,
	.describe = text_describe,
	.rewind = text_rewind,
	.close = text_close,
};

struct source *text_open(struct stream *stream, const struct event_table *wanted, bool rewindable,
			 bool named, char **error)
{
	struct text_source *text = xzalloc(sizeof(*text));
	struct source *source = &text->source;

	source->ops = &text_ops;
	text->event.source = source;
	text->event.read_as = text_read_as;
	text->wanted = wanted;
	text->stream = stream;
	text->names = event_names_new(wanted);
	lines_start(&text->lines, stream);
	*error = find_layout(&text->lines, text->names, &text->layout);
	if (*error) {
		struct source *log = text->layout.has_header ? NULL :
				     log_open(&text->lines, wanted, rewindable, named);

		if (log) {
			free(*error);
			*error = NULL;
			text->lines = (struct lines){};
			text->stream = NULL;
		}
		text_close(source);
		return log;
	}
	if (!rewindable && text->layout.clock == CLOCK_NANOSECONDS)
		stream_forget(stream);
	source->info.format = text->layout.format;
	source->info.kernel = text->layout.kernel;
	source->info.clock = text->layout.clock;
	source->info.wall_offset_ns = text->layout.wall_offset_ns;
	source->info.bytes_total = stream_total(stream);
	start(text);
	return source;
}
