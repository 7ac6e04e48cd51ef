// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "lib/files.h"
#include "record/spool/metadata.h"

static void add_file(struct part *part, const char *folder, const char *name, unsigned int width)
{
	char *text = read_text("%s/%s", folder, name);

	part_text(part, text, width);
	free(text);
}

/* The size of a page is the instance's own. */
static void add_page_format(struct part *part, const struct tracer *tracer)
{
	part_string(part, "header_page");
	add_file(part, tracer->events_path, "header_page", 8);
	part_string(part, "header_event");
	add_file(part, tracer->events_path, "header_event", 8);
}

/* After a module's reload, one name can be here with two ids. */
static void add_system(struct part *part, const struct tracer *tracer, const char *system)
{
	const struct traced_event *event;
	unsigned int count = 0;

	for (event = tracer->events; event; event = event->next)
		count += !strcmp(event->system, system);
	part_number(part, count, 4);
	for (event = tracer->events; event; event = event->next) {
		if (!strcmp(event->system, system))
			part_text(part, event->format, 8);
	}
}

/* ftrace's own events have a part to themselves. */
static bool begins_system(const struct tracer *tracer, const struct traced_event *event)
{
	const struct traced_event *first = tracer->events;

	while (strcmp(first->system, event->system) != 0)
		first = first->next;
	return first == event && strcmp(event->system, "ftrace") != 0;
}

static void add_systems(struct part *part, const struct tracer *tracer)
{
	const struct traced_event *event;
	unsigned int count = 0;

	for (event = tracer->events; event; event = event->next)
		count += begins_system(tracer, event);
	part_number(part, count, 4);
	for (event = tracer->events; event; event = event->next) {
		if (!begins_system(tracer, event))
			continue;
		part_string(part, event->system);
		add_system(part, tracer, event->system);
	}
}

static bool is_driver_symbol(const char *line)
{
	const char *module = strstr(line, "\t[");

	for_each_recording(recording)
		for_each_name(prefix, recording->symbol_modules)
			if (module && !strncmp(module + strlen("\t["), *prefix, strlen(*prefix)))
				return true;
	return false;
}

/*
 * Only the full profile has events whose function names matter, and all of those
 * are in the drivers' modules. The rest would add megabytes, and the kernel's layout.
 */
static void add_symbols(struct part *part, const struct tracer *tracer)
{
	char *all = tracer->options.full ? read_text("/proc/kallsyms") : NULL;
	char *kept = all, *rest = all;

	while (rest) {
		char *line = strsep(&rest, "\n");
		size_t length = strlen(line);

		if (rest && is_driver_symbol(line)) {
			kept = (char *)memmove(kept, line, length) + length;
			*kept++ = '\n';
		}
	}
	if (kept)
		*kept = '\0';
	part_text(part, all, 4);
	free(all);
}

/* The kernel's list is short, but has the processes that were too brief for ours. */
static void add_names(struct part *part, const struct tracer *tracer)
{
	const struct instance *instance = &tracer->instance;
	char *kernel = instance->notes_names ? read_text("%s/saved_cmdlines", instance->tracefs) :
					       NULL;
	char *ours = process_names_list(tracer->pages->names);
	char *both = xasprintf("%s%s", ours, kernel ?: "");

	part_text(part, both, 8);
	free(both);
	free(ours);
	free(kernel);
}

void metadata_add(struct part *part, const struct tracer *tracer, enum dat_option id)
{
	switch (id) {
	case OPTION_PAGE_FORMAT:
		add_page_format(part, tracer);
		break;
	case OPTION_FTRACE_FORMATS:
		add_system(part, tracer, "ftrace");
		break;
	case OPTION_EVENT_FORMATS:
		add_systems(part, tracer);
		break;
	case OPTION_KALLSYMS:
		add_symbols(part, tracer);
		break;
	case OPTION_PRINTK_FORMATS:
		add_file(part, tracer->instance.tracefs, "printk_formats", 4);
		break;
	default:
		add_names(part, tracer);
	}
}

u64 metadata_put_section(struct writer *writer, const struct tracer *tracer, enum dat_option id)
{
	struct part plain, packed;

	part_begin(&plain);
	metadata_add(&plain, tracer, id);
	part_end(&plain);
	part_begin(&packed);
	writer_pack(writer, &packed, plain.bytes, plain.size);
	free(plain.bytes);
	return writer_put_section(writer, id, true, &packed);
}

void option_add(struct part *options, enum dat_option id, const void *bytes, size_t size)
{
	part_number(options, id, 2);
	part_number(options, size, 4);
	part_bytes(options, bytes, size);
}

/* Frees @text. */
static void add_text_option(struct part *options, enum dat_option id, char *text)
{
	option_add(options, id, text, strlen(text) + 1);
	free(text);
}

void options_describe(struct part *options, const char *why_partial)
{
	struct utsname host;

	if (!uname(&host))
		add_text_option(options, OPTION_UNAME,
				xasprintf("%s %s %s %s", host.sysname, host.nodename, host.release,
					  host.machine));
	add_text_option(options, OPTION_TRACE_CLOCK, xstrdup("[" TRACE_CLOCK "]"));
	/* trace-cmd warns of an option that it does not know, and shows this one on request. */
	if (why_partial)
		add_text_option(options, OPTION_CPU_STATS,
				xasprintf(DAT_PARTIAL_NOTE "%s\n", why_partial));
}

u64 options_put_section(struct writer *writer, struct part *options)
{
	const u64 no_next_list = 0;

	option_add(options, OPTION_DONE, &no_next_list, sizeof(no_next_list));
	return writer_put_section(writer, OPTION_DONE, false, options);
}
