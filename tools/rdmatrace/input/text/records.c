// SPDX-License-Identifier: GPL-2.0
/*
 * Each line is an event, a remark of the tracer, the rest of a wrapped line, or foreign.
 *
 * A line with no prefix continues the one before if its first word would not have fitted
 * there, the width being that of the longest line so far. So where no line passes 72
 * columns, "status=0" continues a line of 68, and "Thanks" after one of 30 is foreign.
 *
 * A remark of lost events has no time. It is held, and handed out with the time of the
 * next event.
 */
#include <stdlib.h>

#include "input/text/records.h"

/* How far short of the width a wrapped line may be, besides the word that did not fit. */
#define WRAP_SLACK	12
#define WRAP_WIDTH_MIN	48

void record_reader_start(struct record_reader *reader, struct source *source, struct lines *lines,
			 struct event_names *names, const struct text_layout *layout)
{
	struct record *record = reader->record;

	memset(reader, 0, sizeof(*reader));
	reader->source = source;
	reader->lines = lines;
	reader->names = names;
	reader->layout = *layout;
	reader->record = record ? record : xzalloc(sizeof(*record) + RECORD_TEXT_MAX + 1);
	reader->overwritten = UNKNOWN;
	for (size_t i = 0; i < ARRAY_SIZE(reader->cpu_times); i++)
		reader->cpu_times[i] = UNKNOWN;
}

void record_reader_release(struct record_reader *reader)
{
	free(reader->record);
}

/* A line continues the one before if its first word would not have fitted there. */
static bool continues(const struct record_reader *reader)
{
	const struct text_layout *layout = &reader->layout;
	struct text line = unquote(reader->line);
	const char *space = memchr(line.start, ' ', text_length(line));
	size_t joined = reader->open_length + 1 + ((space ? space : line.end) - line.start);

	if (layout->folded)
		return reader->open_length == layout->width;
	return reader->open_length && layout->width <= WRAP_WIDTH_MAX &&
	       joined > WRAP_WIDTH_MIN && joined + WRAP_SLACK > layout->width;
}

static void read_line(struct record_reader *reader)
{
	struct text_layout *layout = &reader->layout;
	struct prefix *prefix = &reader->prefix;

	if (!lines_next(reader->lines, &reader->line)) {
		reader->kind = LINE_NONE;
	} else if (parse_form(layout->form, reader->line, prefix) &&
		   prefix->in_ticks == (layout->clock != CLOCK_NANOSECONDS)) {
		reader->kind = LINE_EVENT;
		reader->last_event_line = reader->lines->number;
		reader->open_length = text_length(reader->line);
		layout->width = max64(layout->width, reader->open_length);
		if (layout->form == FORM_BARE)
			prefix->time = reader->lines->number;
	} else if (parse_remark(reader->line, &reader->remark) &&
		   !(layout->folded && reader->remark.kind == REMARK_COMMENT &&
		     continues(reader))) {
		reader->kind = LINE_REMARK;
		reader->open_length = 0;
	} else {
		reader->kind = continues(reader) ? LINE_CONTINUED : LINE_FOREIGN;
		reader->open_length = reader->kind == LINE_CONTINUED ? text_length(reader->line) :
								       0;
	}
}

static void add_loss(struct record_reader *reader, int cpu, s64 count)
{
	struct remark *last = &reader->losses[LOSSES_MAX - 1];

	reader->has_losses = true;
	if (reader->loss_count < LOSSES_MAX)
		reader->losses[reader->loss_count++] = (struct remark){ .cpu = cpu,
									.count = count };
	else if (known(count))
		last->count = min64(max64(last->count, 0) + count, BIT(48));
}

static void take_remark(struct record_reader *reader, const struct remark *remark)
{
	if (remark->kind == REMARK_LOST) {
		add_loss(reader, remark->cpu, remark->count);
	} else if (remark->kind == REMARK_CPU_STARTED) {
		reader->wrapped = true;
	} else if (remark->kind == REMARK_TOTALS) {
		reader->announced = reader->source->info.events + remark->count;
		if (remark->written > remark->count) {
			reader->wrapped = true;
			reader->overwritten = remark->written - remark->count;
		}
	}
}

static struct record *take_loss(struct record_reader *reader, s64 time)
{
	struct remark loss = reader->losses[0];
	struct record *record = reader->record;
	s64 *cpu_time = &reader->cpu_times[loss.cpu + 1];

	memmove(reader->losses, reader->losses + 1, --reader->loss_count * sizeof(loss));
	*record = (struct record){
		.time = time,
		.line = reader->lines->number,
		.cpu = loss.cpu,
		.lost = loss.count,
		.since = known(*cpu_time) ? min64(*cpu_time, time) : UNKNOWN,
		.wrapped = !known(*cpu_time) && (loss.cpu >= 0 || reader->wrapped),
	};
	*cpu_time = time;
	return record;
}

static void append(struct record *record, struct text text)
{
	size_t length = min64(text_length(text), RECORD_TEXT_MAX - record->length);

	memcpy(record->text + record->length, text.start, length);
	record->length += length;
	record->text[record->length] = 0;
}

static void copy_line(struct record_reader *reader)
{
	const struct prefix *prefix = &reader->prefix;
	struct record *record = reader->record;
	struct text process = prefix->process;

	record->time = prefix->time;
	record->line = reader->lines->number;
	record->pid = prefix->pid;
	record->tgid = prefix->tgid;
	record->cpu = prefix->cpu;
	record->form = prefix->form;
	record->length = 0;
	process.start = process.end - min64(text_length(process), PROCESS_TEXT_MAX);
	append(record, process);
	record->process_length = record->length;
	append(record, (struct text){ prefix->rest, reader->line.end });
}

static void join_wrapped_lines(struct record_reader *reader)
{
	static const char space[] = " ";

	for (read_line(reader); reader->kind == LINE_CONTINUED; read_line(reader)) {
		struct text text = reader->line;

		if (!reader->layout.folded) {
			append(reader->record, (struct text){ space, space + 1 });
			text = unquote(text);
		}
		append(reader->record, text);
	}
	reader->line_waits = true;
}

static void report_cut(struct record_reader *reader)
{
	const u64 line = reader->lines->number;

	if (reader->announced > reader->source->info.events)
		source_damage(reader->source,
			      "the text is cut short in line %llu; its header counts %llu events",
			      line, reader->announced);
	else
		source_damage(reader->source, "the text is cut short in line %llu", line);
}

/* Text that was pasted often lacks the last newline and nothing else. */
static bool looks_cut(const struct record_reader *reader, const struct event_name *name,
		      struct text fields)
{
	if (reader->announced && !reader->has_losses)
		return reader->source->info.events < reader->announced ||
		       (name && count_fields(fields) < name->field_count);
	return !name || count_fields(fields) < name->field_count;
}

/* Takes the event on the current line. False if it is not wanted. */
static bool take_event(struct record_reader *reader)
{
	struct text rest = { reader->prefix.rest, reader->line.end }, title, fields;
	const bool may_wrap = reader->layout.width <= WRAP_WIDTH_MAX;
	const struct event_name *name = NULL;
	struct record *record = reader->record;
	const int cpu = reader->prefix.cpu;

	source_count(reader->source, 1, reader->prefix.time, reader->prefix.time);
	reader->cpu_times[cpu + 1] = reader->prefix.time;
	if (may_wrap) {
		copy_line(reader);
		join_wrapped_lines(reader);
		rest.start = skip_spaces(record->text + record->process_length);
		rest.end = record->text + record->length;
	}
	fields = rest;
	if (parse_event_name(rest, &title, &fields.start))
		name = event_names_find(reader->names, title, fields);
	if (reader->lines->unterminated && (!may_wrap || reader->kind == LINE_NONE) &&
	    looks_cut(reader, name, fields)) {
		report_cut(reader);
		return false;
	}
	if (!name && text_starts(rest, "PERF_RECORD_LOST lost ")) {
		u64 count;

		read_decimal(rest.start + strlen("PERF_RECORD_LOST lost "), &count);
		add_loss(reader, cpu, count & (BIT(48) - 1));
	}
	if (!name || name->spec_index < 0)
		return false;

	if (name->after_function)
		fields.start = text_after(fields, ": ") ?: fields.start;
	if (may_wrap) {
		record->fields_start = fields.start - record->text;
	} else {
		reader->prefix.rest = fields.start;
		copy_line(reader);
		record->fields_start = record->process_length;
	}
	record->name = name->event;
	record->has_system = name->has_system;
	record->spec_index = name->spec_index;
	return true;
}

static void trim(struct record *record)
{
	char *end = record->text + record->length, *fields = record->text + record->fields_start;
	bool in_parentheses = record->form == FORM_PERF_TRACE;

	for (; end > fields && (end[-1] == ' ' || (in_parentheses && end[-1] == ')')); end--)
		in_parentheses &= end[-1] == ' ';
	*end = 0;
	record->length = end - record->text;
}

static void finish(struct record_reader *reader)
{
	struct source *source = reader->source;
	const struct lines *lines = reader->lines;

	reader->ended = true;
	if (stream_error(lines->stream)) {
		/* It explains whatever the last line seemed to show. */
		free(source->info.damage);
		source->info.damage = xasprintf("%s, after line %llu", stream_error(lines->stream),
						lines->number);
	} else if (lines->too_long) {
		source_damage(source, "line %llu is longer than the limit of %d bytes",
			      lines->number + 1, LINE_LENGTH_MAX);
	}
	if (!reader->has_losses || reader->wrapped)
		source->info.missing_events = max64(reader->announced - source->info.events, 0);
}

/* What is left of a line that was cut in its prefix, unlike prose, has "-PID" or no word. */
static bool looks_like_prefix(struct text line)
{
	const char *dash = memrchr(line.start, '-', text_length(line));

	return *line.start == ' ' || (dash && is_digit(dash[1]));
}

static void take_other_line(struct record_reader *reader)
{
	const struct source_info *info = &reader->source->info;

	if (reader->kind == LINE_REMARK)
		take_remark(reader, &reader->remark);
	else if (reader->kind == LINE_FOREIGN)
		reader->source->info.skipped_lines++;
	if (!reader->lines->unterminated)
		return;
	if (reader->announced ? info->events < reader->announced :
	    reader->kind == LINE_FOREIGN && reader->lines->number == reader->last_event_line + 1 &&
	    looks_like_prefix(reader->line))
		report_cut(reader);
}

const struct record *record_reader_next(struct record_reader *reader)
{
	const struct source_info *info = &reader->source->info;

	while (!reader->ended) {
		if (!reader->line_waits)
			read_line(reader);
		reader->line_waits = false;
		if (reader->kind == LINE_NONE) {
			finish(reader);
			break;
		}
		if (reader->kind != LINE_EVENT) {
			take_other_line(reader);
			continue;
		}
		/* A buffer that wrapped lacks all that each CPU logged before its first line. */
		if (reader->wrapped && !reader->loss_count &&
		    !known(reader->cpu_times[reader->prefix.cpu + 1])) {
			add_loss(reader, reader->prefix.cpu, reader->overwritten);
			reader->overwritten = UNKNOWN;
		}
		if (reader->loss_count) {
			reader->line_waits = true;
			return take_loss(reader, reader->prefix.time);
		}
		if (take_event(reader)) {
			trim(reader->record);
			return reader->record;
		}
	}
	return reader->loss_count && info->events ? take_loss(reader, info->last_time) : NULL;
}
