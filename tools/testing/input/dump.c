// SPDX-License-Identifier: GPL-2.0
/*
 * Prints what the command reads from a trace, an event a line, so that two
 * forms of one recording can be compared.
 *
 * usage: dump [-d] [-r] FILE	-d adds each event's own text; -r reads it twice
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "protocol/session.h"

/* A record has some fields that its text does not print, and that only older kernels need. */
static bool is_printed(const struct event_spec *spec, const char *name)
{
	const char *at = spec->patterns[0];
	size_t length = strlen(name);

	if (!at)
		return true;
	while ((at = strchr(at, '{')))
		if (!strncmp(++at, name, length) && strchr(":}", at[length]))
			return true;
	return false;
}

static void print_event(const struct event *event, bool describe)
{
	const char *process = event_process(event);

	printf("%lld\t%d\t%d\t%s\t%s\t", event->time, event->cpu, event->pid,
	       process ? process : "?", event->spec->name);
	for (int i = 0; i < EVENT_FIELDS_MAX && event->spec->fields[i].name; i++) {
		const struct field_spec *field = &event->spec->fields[i];
		const struct value *value = &event->values[field->slot];
		struct address address;

		if (!event_has(event, field->slot) || !is_printed(event->spec, field->name))
			continue;
		if (field->type == FIELD_NUMBER)
			printf("%s=%u ", field->name, (u32)value->number);
		else if (field->type == FIELD_STRING)
			printf("%s=%.*s ", field->name, (int)value->length, value->bytes);
		else if (event_address(event, field->slot, &address))
			printf("%s=%s ", field->name, address_format(&address).text);
	}
	if (describe) {
		char *text = event_describe(event);

		printf("\t%s", text);
		free(text);
	}
	putchar('\n');
}

static void print_source(struct source *source, bool describe)
{
	const struct source_info *info = &source->info;
	const struct event *event;

	while ((event = source_next(source))) {
		if (event->spec)
			print_event(event, describe);
		else
			printf("lost cpu=%d count=%lld since=%lld until=%lld wrapped=%d\n",
			       event->cpu, max64(event->lost.count, -1),
			       max64(event->lost.since, -1), event->time, event->lost.wrapped);
	}
	fprintf(stderr, "%s: events=%llu clock=%d gaps=%llu lost=%llu skipped=%llu missing=%llu",
		info->format, info->events, info->clock, info->lost_gaps, info->lost_events,
		info->skipped_lines, info->missing_events);
	fprintf(stderr, " wall=%lld kernel=%s\n", max64(info->wall_offset_ns, -1),
		info->kernel ? info->kernel : "?");
}

int main(int argc, char **argv)
{
	bool describe = false, twice = false, damaged;
	struct source *source;
	char *error;
	int option;

	while ((option = getopt(argc, argv, "dr")) != -1) {
		describe |= option == 'd';
		twice |= option == 'r';
	}
	if (optind != argc - 1)
		die("usage: dump [-d] [-r] FILE");
	setlinebuf(stdout);
	source = source_open(argv[optind], session_event_table(), twice || describe, &error);
	if (!source) {
		warning("%s", error);
		free(error);
		return EXIT_BAD_INPUT;
	}
	print_source(source, describe);
	if (twice) {
		source_rewind(source);
		print_source(source, describe);
	}
	damaged = source->info.damage;
	if (damaged)
		warning("%s", source->info.damage);
	source_close(source);
	return damaged ? EXIT_BAD_INPUT : 0;
}
