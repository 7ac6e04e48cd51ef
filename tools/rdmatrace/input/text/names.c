// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "input/reader.h"
#include "input/text/names.h"
#include "lib/hash.h"

#define NAME_LENGTH_MAX	128
#define BUCKETS		4096
/* A kernel has about 3,000 events. Past this, the table starts afresh. */
#define NAMES_MAX	16384

struct event_names {
	const struct event_table *wanted;
	struct field_reader **readers;	/* one for each spec, made on first use */
	unsigned int count;
	struct event_name *buckets[BUCKETS];
};

struct event_names *event_names_new(const struct event_table *wanted)
{
	struct event_names *names = xzalloc(sizeof(*names));

	names->wanted = wanted;
	names->readers = xzalloc(wanted->count * sizeof(struct field_reader *));
	return names;
}

static void forget_names(struct event_names *names)
{
	for (unsigned int i = 0; i < BUCKETS; i++) {
		while (names->buckets[i]) {
			struct event_name *name = names->buckets[i];

			names->buckets[i] = name->next;
			free(name);
		}
	}
	names->count = 0;
}

void event_names_free(struct event_names *names)
{
	forget_names(names);
	for (unsigned int i = 0; i < names->wanted->count; i++)
		field_reader_free(names->readers[i]);
	free(names->readers);
	free(names);
}

unsigned int count_fields(struct text fields)
{
	unsigned int count = 0;

	for (const char *at = fields.start; at < fields.end; at++)
		count += *at == '=' || *at == ')' || *at == ']';
	return count;
}

static int find_spec(const struct event_table *wanted, char *name)
{
	char *colon = strchr(name, ':');
	int index;

	if (!colon) {
		index = event_table_find(wanted, NULL, name);
		if (index < 0 && !strcmp(name, "tracing_mark_write"))
			index = event_table_find(wanted, "ftrace", "print");
		return index;
	}
	*colon = 0;
	index = event_table_find(wanted, name, colon + 1);
	*colon = ':';
	return index;
}

static struct event_name *add_name(struct event_names *names, struct text text,
				   struct text fields)
{
	struct event_name *name = xzalloc(sizeof(*name) + text_length(text) + 1);
	int index;

	if (names->count == NAMES_MAX)
		forget_names(names);
	names->count++;
	name->length = text_length(text);
	memcpy(name->text, text.start, name->length);
	name->field_count = count_fields(fields);
	name->after_function = !strcmp(name->text, "print");
	index = find_spec(names->wanted, name->text);
	name->spec_index = index;
	if (index < 0)
		return name;
	name->has_system = strchr(name->text, ':');
	name->event = intern_string(name->has_system ? strchr(name->text, ':') + 1 : name->text);
	return name;
}

struct field_reader *event_names_reader(struct event_names *names, unsigned int spec_index)
{
	if (!names->readers[spec_index])
		names->readers[spec_index] = field_reader_new(names->wanted->specs[spec_index]);
	return names->readers[spec_index];
}

const struct event_name *event_names_find(struct event_names *names, struct text text,
					  struct text fields)
{
	size_t length = min64(text_length(text), NAME_LENGTH_MAX);
	struct event_name **bucket = &names->buckets[hash_bytes(text.start, length) % BUCKETS];
	struct event_name *name;

	for (name = *bucket; name; name = name->next)
		if (name->length == length && !memcmp(name->text, text.start, length))
			return name;
	name = add_name(names, (struct text){ text.start, text.start + length }, fields);
	LL_PREPEND(*bucket, name);
	return name;
}
