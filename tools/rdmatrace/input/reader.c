// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "input/reader.h"

int event_table_find(const struct event_table *table, const char *system, const char *name)
{
	size_t longest = 0;
	int best = -1;

	for (unsigned int i = 0; i < table->count; i++) {
		const struct event_spec *spec = table->specs[i];
		size_t length;

		if (spec->name[0] != name[0] && (spec->name[0] != '*' || !system))
			continue;
		if (system && spec->system && strcmp(spec->system, system))
			continue;
		if (!strcmp(spec->name, name))
			return i;
		length = strlen(spec->name);
		if (length > longest && spec->name[length - 1] == '*' &&
		    !strncmp(spec->name, name, length - 1)) {
			longest = length;
			best = i;
		}
	}
	return best;
}

int event_table_next(const struct event_table *table, unsigned int index)
{
	const struct event_spec *spec = table->specs[index];

	while (++index < table->count)
		if (!strcmp(table->specs[index]->name, spec->name) &&
		    !strcmp(table->specs[index]->system, spec->system))
			return index;
	return -1;
}

enum source_clock clock_by_name(const char *name)
{
	/* "uptime" counts jiffies, scaled to USER_HZ. */
	static const char *const ticking[] = { "x86-tsc", "ppc-tb", "uptime" };

	if (!strcmp(name, "counter"))
		return CLOCK_ORDER_ONLY;
	for (size_t i = 0; i < ARRAY_SIZE(ticking); i++)
		if (!strcmp(name, ticking[i]))
			return CLOCK_TICKS;
	return CLOCK_NANOSECONDS;
}

void source_reset_counts(struct source *source)
{
	struct source_info *info = &source->info;

	info->events = 0;
	info->first_time = UNKNOWN;
	info->last_time = UNKNOWN;
	info->lost_gaps = 0;
	info->lost_events = 0;
	info->skipped_lines = 0;
	info->missing_events = 0;
	info->bytes_read = 0;
}

void source_damage(struct source *source, const char *format, ...)
{
	char message[512];
	va_list args;

	if (source->info.damage)
		return;
	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	source->info.damage = xstrdup(message);
}

void source_mark_damage(struct source *source, struct event *event, s64 since)
{
	source_mark_loss(source, event, UNKNOWN, since, false);
	event->lost.damaged = true;
}

void source_mark_loss(struct source *source, struct event *event, s64 count, s64 since,
		      bool wrapped)
{
	event->spec = NULL;
	event->present = 0;
	event->pid = 0;
	event->lost.count = count;
	event->lost.since = since;
	event->lost.wrapped = wrapped;
	event->lost.damaged = false;
	event->lost.blocked = false;
	source->info.lost_gaps++;
	if (known(count))
		source->info.lost_events += count;
}
