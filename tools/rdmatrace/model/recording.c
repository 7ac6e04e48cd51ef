// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model/protocol_info.h"
#include "model/recording.h"

const struct protocol_recording *const *protocol_recordings(void)
{
	static const struct protocol_recording *list[PROTOCOL_COUNT + 1];
	static unsigned int count;

	if (count)
		return list;
	for (enum protocol_id protocol = 0; protocol < PROTOCOL_COUNT; protocol++)
		if (protocol_info(protocol)->recording)
			list[count++] = protocol_info(protocol)->recording;
	return list;
}

void list_append(char **list, const char *separator, const char *item, ...)
{
	char *before = *list, *text;
	va_list args;

	va_start(args, item);
	if (vasprintf(&text, item, args) < 0)
		die("out of memory");
	va_end(args);
	*list = xasprintf("%s%s%s", before ?: "", before ? separator : "", text);
	free(before);
	free(text);
}

void fact_write(struct fact_sink *sink, const char *name, const char *value, ...)
{
	char line[FACT_LINE_BYTES];
	int length = snprintf(line, sizeof(line), RECORDING_PREFIX "%s=", name);
	va_list args;

	va_start(args, value);
	vsnprintf(line + length, sizeof(line) - length, value, args);
	va_end(args);
	sink->write(sink, line);
}

struct fact_word fact_word(const char *text)
{
	struct fact_word word = { "-" };
	size_t length = 0;

	for (; text && *text && length + sizeof("\\040") <= sizeof(word.text); text++)
		length += snprintf(word.text + length, sizeof(word.text) - length,
				   (u8)*text <= ' ' || *text == '\\' ? "\\%03o" : "%c", (u8)*text);
	return word;
}

void unescape_word(char *word)
{
	char *to = word;

	for (; *word; word++, to++) {
		*to = *word;
		if (*word == '\\' && strspn(word + 1, "01234567") >= 3) {
			*to = (char)((word[1] & 3) << 6 | (word[2] & 7) << 3 | (word[3] & 7));
			word += 3;
		}
	}
	*to = '\0';
}

void counter_add(struct counter_reading *reading, const char *name, u64 value)
{
	struct counter added = { .value = value };

	snprintf(added.name, sizeof(added.name), "%s", name);
	for (unsigned int i = 0; i < reading->count; i++) {
		if (!strcmp(reading->counters[i].name, added.name)) {
			reading->counters[i].value += value;
			return;
		}
	}
	reading->counters = xreallocarray(reading->counters, reading->count + 1, sizeof(added));
	reading->counters[reading->count++] = added;
}

void counters_write(struct fact_sink *sink, const char *kind, const char *object,
		    struct counter_reading *reading)
{
	char list[FACT_LINE_BYTES];
	int length = 0;

	for (unsigned int i = 0; i < reading->count; i++) {
		length += snprintf(list + length, sizeof(list) - length, " %s:%llu",
				   reading->counters[i].name, reading->counters[i].value);
		if (length > FACT_LINE_BYTES / 2 || i + 1 == reading->count) {
			fact_write(sink, "counters", "%s %.255s%s", kind, object, list);
			length = 0;
		}
	}
	free(reading->counters);
	*reading = (struct counter_reading){};
}

void backlog_add(struct backlogs *backlogs, enum protocol_id protocol, const char *name,
		 u64 requests)
{
	struct backlog added = { protocol, .requests = requests };

	if (!requests)
		return;
	snprintf(added.name, sizeof(added.name), "%s", name);
	for (unsigned int i = 0; i < backlogs->count; i++) {
		if (!strcmp(backlogs->items[i].name, added.name)) {
			backlogs->items[i].requests += requests;
			return;
		}
	}
	backlogs->items = xreallocarray(backlogs->items, backlogs->count + 1, sizeof(added));
	backlogs->items[backlogs->count++] = added;
}

struct backlogs backlogs_read(void)
{
	struct backlogs backlogs = {};

	for_each_recording(recording)
		if (recording->read_backlogs)
			recording->read_backlogs(&backlogs);
	return backlogs;
}
