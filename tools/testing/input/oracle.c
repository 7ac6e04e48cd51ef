// SPDX-License-Identifier: GPL-2.0
/*
 * Checks the trace.dat reader against libtracecmd: every event of each file must
 * have the same time, CPU, process, name and wanted fields, and follow the same
 * losses.
 *
 * usage: oracle FILE...
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <trace-cmd.h>

#include "protocol/session.h"

#define BUFFERS_MAX	16
#define CPUS_MAX	1024

struct ring {
	struct tracecmd_input *buffer;
	struct tep_record *record;
	int cpu;
};

static struct ring rings[BUFFERS_MAX * CPUS_MAX];
static int ring_count;
static const char *path;
static u64 checked;

#define expect(condition)								\
	do {										\
		if (!(condition))							\
			die("%s: event %llu: not so: %s", path, checked, #condition);	\
	} while (0)

static void add_buffer(struct tracecmd_input *buffer, int cpus)
{
	for (int cpu = 0; cpu < cpus; cpu++)
		rings[ring_count++] = (struct ring){ buffer, tracecmd_read_data(buffer, cpu), cpu };
}

static struct ring *earliest(void)
{
	struct ring *first = NULL;

	for (struct ring *ring = rings; ring < rings + ring_count; ring++)
		if (ring->record && (!first || ring->record->ts < first->record->ts))
			first = ring;
	return first;
}

static void check_field(struct tep_event *format, struct tep_record *record,
			const struct field_spec *spec, const struct event *event)
{
	struct tep_format_field *field = tep_find_field(format, spec->name);
	const struct value *value = &event->values[spec->slot];
	unsigned long long number;
	const char *bytes;
	int length;

	if (!field)
		return;
	if (spec->type == FIELD_NUMBER) {
		expect(event_has(event, spec->slot));
		expect(!tep_read_number_field(field, record->data, &number));
		expect(!((number ^ value->number) << (64 - 8 * field->size)));
		expect(field->size == 8 || value->number >= 0 ||
		       field->flags & TEP_FIELD_IS_SIGNED);
	} else if (field->flags & TEP_FIELD_IS_ARRAY && field->size) {
		bytes = tep_get_field_raw(NULL, format, spec->name, record, &length, 0);
		expect(event_has(event, spec->slot));
		expect(value->length ==
		       (value->is_sockaddr ? (u32)length : strnlen(bytes, length)));
		expect(!memcmp(bytes, value->bytes, value->length));
	}
}

static void check_record(struct source *source, struct tep_handle *tep, const struct ring *ring)
{
	struct tep_record *record = ring->record;
	struct tep_event *format = tep_find_event_by_record(tep, record);
	const struct event *event = source_next(source);
	const char *process;

	if (record->missed_events) {
		expect(event && !event->spec && event->cpu == ring->cpu);
		expect(max64(event->lost.count, -1) == record->missed_events);
		event = source_next(source);
	}
	expect(format && event && event->spec);
	expect(event->time + max64(source->info.wall_offset_ns, 0) == (s64)record->ts);
	expect(event->cpu == ring->cpu);
	expect(event->pid == tep_data_pid(tep, record));
	process = event_process(event);
	expect(!strcmp(process ? process : "<...>", tep_data_comm_from_pid(tep, event->pid)));
	expect(!strncmp(event->spec->name, format->name, strcspn(event->spec->name, "*")));
	for (int i = 0; i < EVENT_FIELDS_MAX && event->spec->fields[i].name; i++)
		check_field(format, record, &event->spec->fields[i], event);
}

static void check_file(const struct event_table *table)
{
	struct tracecmd_input *top = tracecmd_open(path, TRACECMD_FL_LOAD_NO_PLUGINS);
	char *error = NULL;
	struct source *source = source_open(path, table, false, &error);
	struct tep_handle *tep;
	struct ring *ring;

	if (!source)
		die("%s", error);
	expect(top);
	tep = tracecmd_get_tep(top);
	expect(tep_get_cpus(tep) <= CPUS_MAX && tracecmd_buffer_instances(top) < BUFFERS_MAX);
	ring_count = 0;
	add_buffer(top, tep_get_cpus(tep));
	for (int i = 0; i < tracecmd_buffer_instances(top); i++)
		add_buffer(tracecmd_buffer_instance_handle(top, i), tep_get_cpus(tep));
	for (checked = 0; (ring = earliest()); checked++) {
		check_record(source, tep, ring);
		tracecmd_free_record(ring->record);
		ring->record = tracecmd_read_data(ring->buffer, ring->cpu);
	}
	expect(!source_next(source) && source->info.events == checked && !source->info.damage);
	printf("%llu\n", checked);
	source_close(source);
	for (int i = ring_count - 1; i >= 0; i--)
		if (!rings[i].cpu)
			tracecmd_close(rings[i].buffer);
}

int main(int argc, char **argv)
{
	static const struct event_spec any = { .name = "*" };
	const struct event_table *wanted = session_event_table();
	const struct event_spec **specs = xreallocarray(NULL, wanted->count + 1, sizeof(void *));

	memcpy(specs, wanted->specs, wanted->count * sizeof(void *));
	specs[wanted->count] = &any;
	for (int i = 1; i < argc; i++) {
		path = argv[i];
		check_file(&(struct event_table){ specs, wanted->count + 1 });
	}
	free(specs);
	return 0;
}
