// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "input/log/log.h"
#include "input/origin.h"
#include "input/transcript/transcript.h"

static void put_escaped(FILE *out, const char *bytes, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		u8 byte = bytes[i];

		if (byte <= ' ' || byte >= 0x7f || byte == '\\')
			fprintf(out, "\\%03o", byte);
		else
			putc_unlocked(byte, out);
	}
}

/* A quote and the text, or a dash for NULL. */
static void put_text(FILE *out, const char *text)
{
	fputs(text ? " \"" : " -", out);
	put_escaped(out, text, text ? strlen(text) : 0);
}

static void put_value(FILE *out, const struct event *event, const struct field_spec *field)
{
	const struct value *value = &event->values[field->slot];
	struct address_text text = { "(unset)" };
	struct address address;

	fprintf(out, " %s=", field->name);
	if (field->type == FIELD_NUMBER) {
		fprintf(out, "%lld", value->number);
	} else if (field->type == FIELD_ADDRESS && value->is_sockaddr) {
		if (event_address(event, field->slot, &address))
			text = address_format(&address);
		fputs(text.text, out);
	} else {
		put_escaped(out, value->bytes, value->length);
	}
}

static void put_fields(FILE *out, const struct event *event)
{
	const struct field_spec *fields = event->spec->fields;
	u64 left = event->present;

	fputs(" |", out);
	for (int i = 0; i < EVENT_FIELDS_MAX && fields[i].name; i++) {
		if (left & BIT(fields[i].slot))
			put_value(out, event, &fields[i]);
		left &= ~BIT(fields[i].slot);
	}
	if (event->lacks)
		fprintf(out, " lacks:%s", event->lacks);
}

/* A log's events have no spec of their fields. */
static void put_log_fields(FILE *out, const struct event *event)
{
	const struct value *host = &event->values[LOG_SLOT_HOST];

	fputs(" | host=", out);
	put_escaped(out, host->bytes, host->length);
	if (event_has(event, LOG_SLOT_TIMED))
		fputs(" timed=1", out);
}

struct transcription {
	FILE *out;
	const struct event_table *wanted;
	const struct transcriber *transcriber;
	unsigned int *first_namesake, *next_namesake;	/* by spec; the table's count for none */
	const struct trace_origin *origin;		/* of the last line */
};

static void link_namesakes(struct transcription *job)
{
	const struct event_table *wanted = job->wanted;

	job->first_namesake = xzalloc(wanted->count * sizeof(unsigned int));
	job->next_namesake = xzalloc(wanted->count * sizeof(unsigned int));
	for (unsigned int i = 0; i < wanted->count; i++) {
		job->first_namesake[i] = i;
		job->next_namesake[i] = wanted->count;
		for (unsigned int before = i; before--;) {
			if (strcmp(wanted->specs[before]->name, wanted->specs[i]->name))
				continue;
			job->next_namesake[before] = i;
			job->first_namesake[i] = job->first_namesake[before];
			break;
		}
	}
}

static bool edit(const struct transcription *job, struct event *event)
{
	return !job->transcriber->edit || job->transcriber->edit(event);
}

/* False if it is left out. */
static bool put_event(const struct transcription *job, const struct event *event, s64 time)
{
	bool is_unknown = strchr(event->spec->name, '*');
	struct event copy = *event;
	FILE *out = job->out;

	/* Text matters only where no fields were read from it. */
	if (copy.text && !is_unknown && !event->source->info.is_log)
		copy.text = "";
	if (!edit(job, &copy))
		return false;
	fprintf(out, "%lld %d %d %d %d", time, copy.cpu, copy.pid, copy.tid, copy.tgid);
	put_text(out, event_process(event));
	put_text(out, event->spec->system);
	put_text(out, is_unknown ? event->name : event->spec->name);
	put_text(out, copy.text);
	if (event->source->info.is_log)
		put_log_fields(out, &copy);
	for (unsigned int index = job->first_namesake[event->spec_index];
	     index < job->wanted->count && !event->source->info.is_log;
	     index = job->next_namesake[index]) {
		copy = *event;
		if (index != event->spec_index && !event_read_as(event, index, &copy)) {
			fputs(" | foreign", out);
			continue;
		}
		edit(job, &copy);
		put_fields(out, &copy);
	}
	fputc('\n', out);
	return true;
}

/* It holds for the lines that follow. */
static void put_origin(struct transcription *job, const struct trace_origin *origin)
{
	if (!origin || origin == job->origin)
		return;
	job->origin = origin;
	fprintf(job->out, "from %u %u %lld", origin->machine->index, origin->index, origin->rank);
	put_text(job->out, stand_in(SECRET_HOST, origin->machine->name));
	fputc('\n', job->out);
}

static s64 within(const struct transcriber *transcriber, s64 time)
{
	return known(time) ? min64(max64(time, transcriber->since_ns), transcriber->until_ns) : time;
}

void transcript_write(FILE *out, struct source *source, const struct event_table *wanted,
		      const struct transcriber *transcriber)
{
	struct transcription job = { out, wanted, transcriber };
	const struct source_info *info = &source->info;
	struct event *event = source_next(source);
	u64 written = 0, outside = 0;

	link_namesakes(&job);
	fprintf(out, TRANSCRIPT_MAGIC "%d %d %d %lld %lld", TRANSCRIPT_FORMAT, info->is_log,
		info->clock, info->wall_offset_ns, within(transcriber, info->first_time));
	put_text(out, info->kernel);
	fputc('\n', out);
	for (; event; event = source_next(source)) {
		s64 time = within(transcriber, event->time);

		outside += time != event->time;
		if (time != event->time && !(event->spec && transcriber->keep_outside(event)))
			continue;
		put_origin(&job, event->origin);
		if (event->spec)
			written += put_event(&job, event, time);
		else
			fprintf(out, "lost %lld %d %lld %lld %d %d %d\n", time, event->cpu,
				event->lost.count, within(transcriber, event->lost.since),
				event->lost.wrapped, event->lost.damaged, event->lost.blocked);
	}
	fprintf(out, "end %llu %lld %llu %llu %d %llu\n", outside ? written : info->events,
		within(transcriber, info->last_time), info->skipped_lines, info->missing_events,
		!!info->damage, outside ? 0 : info->lost_events);
	free(job.first_namesake);
	free(job.next_namesake);
}
