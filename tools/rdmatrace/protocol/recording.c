// SPDX-License-Identifier: GPL-2.0
/* Turns the recorder's trace_marker lines into facts about their host. */
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/hash.h"
#include "protocol/protocol.h"
#include "protocol/recording.h"

#define LINE_BYTES		1024
#define FACT_BYTES		2048
#define COUNTERS_MAX		32768
#define OBJECTS_MAX		256
#define MODULES_MAX		32
#define CONNECTIONS_SHOWN	8
/* Keeps sums with any trace time inside 64 bits. It is in the year 2116. */
#define WALL_OFFSET_MAX		(INT64_MAX / 2)

enum { SLOT_TEXT };

struct counter_history {
	struct counter_history *next;
	const char *name;
	u64 last, rise;
	bool was_reset;
};

/* A port or a mount. */
struct counted {
	struct counted *next;
	const char *name;
	struct counter_history *counters;
	bool read_twice;
};

struct recorded_host {
	struct recorded_host *next;
	unsigned int index;
	bool readable;			/* its format is one that this release knows */
	struct counted *objects;
	unsigned int object_count, counter_count, module_count;
	bool listed_once, in_flight_once;
	unsigned int listed;		/* in the list of connections being read */
	char list[FACT_BYTES];
};

struct recording {
	struct session *session;
	struct recorded_host *hosts;
};

static const char *const plain_facts[] = {
	"recorder", "hostname", "kernel", "drivers", "profile", "peer", "rnbd_major", "trigger",
};

/* Adds an item to a list that is separated by commas, if it fits. */
static void append(char *list, const char *item)
{
	size_t length = strlen(list);

	if (length + strlen(item) + sizeof(", ") <= FACT_BYTES)
		snprintf(list + length, FACT_BYTES - length, "%s%s", length ? ", " : "", item);
}

static bool parse_number(const char *text, u64 *number)
{
	char *end;

	errno = 0;
	*number = strtoull(text, &end, 10);
	return end != text && !*end && !errno;
}

static void read_wall_offset(struct recording *recording, const struct event *event, char *value)
{
	struct host *host = session_edit_host(recording->session, event->host);
	u64 number;

	if (host->has_time && parse_number(value, &number) &&
	    (s64)number < WALL_OFFSET_MAX && (s64)number > -WALL_OFFSET_MAX)
		host->wall_offset_ns = number + event->own_time - event->time;
}

static void read_module(struct recording *recording, struct recorded_host *host, char *value)
{
	char *name = xasprintf("module %s", strsep(&value, " "));
	const struct fact *fact = session_host(recording->session, host->index)->facts;

	while (fact && strcmp(fact->name, name) != 0)
		fact = fact->next;
	if (value && (fact || host->module_count++ < MODULES_MAX))
		session_set_fact(recording->session, host->index, name, value);
	free(name);
}

static void read_connection(struct recorded_host *host, char *value)
{
	char *words[5], *item;

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		words[i] = strsep(&value, " ");
	if (!words[4] || host->listed == CONNECTIONS_SHOWN)
		return;
	item = xasprintf("%s -> %s (%s %s qp %s)", words[3], words[4], words[0], words[1],
			 words[2]);
	append(host->list, item);
	host->listed++;
	free(item);
}

/* The first list is the start's; each later one replaces the end's. */
static void end_connections(struct recording *recording, struct recorded_host *host, char *value)
{
	char more[40];
	u64 total;

	if (parse_number(value, &total) && total > host->listed) {
		snprintf(more, sizeof(more), "%llu more", total - host->listed);
		append(host->list, more);
	}
	session_set_fact(recording->session, host->index,
			 host->listed_once ? "connections at end" : "connections at start",
			 *host->list ? host->list : "none");
	host->listed_once = true;
	host->listed = 0;
	*host->list = '\0';
}

static void read_in_flight(struct recording *recording, struct recorded_host *host, char *value)
{
	session_set_fact(recording->session, host->index,
			 host->in_flight_once ? "in flight at end" : "in flight at start", value);
	host->in_flight_once = true;
}

static void read_counter(struct recorded_host *host, struct counted *object, char *word)
{
	const char *name = intern_string(strsep(&word, ":"));
	struct counter_history *counter;
	u64 value;

	if (!word || !parse_number(word, &value))
		return;
	LL_SEARCH_SCALAR(object->counters, counter, name, name);
	if (counter) {
		object->read_twice = true;
		counter->was_reset |= value < counter->last;
		counter->rise += value < counter->last ? 0 : value - counter->last;
	} else if (host->counter_count < COUNTERS_MAX) {
		host->counter_count++;
		counter = xzalloc(sizeof(*counter));
		counter->name = name;
		LL_APPEND(object->counters, counter);
	} else {
		return;
	}
	counter->last = value;
}

static void read_counters(struct recorded_host *host, char *value)
{
	char *space = strchr(value, ' ');
	char *rest = space ? strchr(space + 1, ' ') : NULL;
	struct counted *object;
	const char *name;

	if (!rest)
		return;
	name = intern(value, rest++ - value);
	LL_SEARCH_SCALAR(host->objects, object, name, name);
	if (!object) {
		if (host->object_count == OBJECTS_MAX)
			return;
		host->object_count++;
		object = xzalloc(sizeof(*object));
		object->name = name;
		LL_APPEND(host->objects, object);
	}
	while (rest)
		read_counter(host, object, strsep(&rest, " "));
}

static void read_format(struct recording *recording, struct recorded_host *host, char *value)
{
	u64 format;

	host->readable = parse_number(value, &format) && format <= RECORDING_FORMAT;
	if (!host->readable)
		session_set_fact(recording->session, host->index, "recorder",
				 "a later release, whose facts this one cannot read");
}

static void read_fact(struct recording *recording, struct recorded_host *host,
		      const struct event *event, const char *name, char *value)
{
	if (!strcmp(name, "format"))
		read_format(recording, host, value);
	else if (!host->readable)
		return;
	else if (!strcmp(name, "wall_offset_ns"))
		read_wall_offset(recording, event, value);
	else if (!strcmp(name, "module"))
		read_module(recording, host, value);
	else if (!strcmp(name, "connection"))
		read_connection(host, value);
	else if (!strcmp(name, "connections"))
		end_connections(recording, host, value);
	else if (!strcmp(name, "in_flight"))
		read_in_flight(recording, host, value);
	else if (!strcmp(name, "counters"))
		read_counters(host, value);

	for (size_t i = 0; i < ARRAY_SIZE(plain_facts); i++)
		if (host->readable && !strcmp(name, plain_facts[i]))
			session_set_fact(recording->session, host->index, name, value);
}

static void handle_marker(void *state, const struct event *event)
{
	const struct value *text = &event->values[SLOT_TEXT];
	struct recording *recording = state;
	char line[LINE_BYTES], *name, *value;
	struct recorded_host *host;
	size_t length;

	if (!event_has(event, SLOT_TEXT))
		return;
	length = strnlen(text->bytes, min64(text->length, sizeof(line) - 1));
	while (length && isspace((u8)text->bytes[length - 1]))
		length--;
	memcpy(line, text->bytes, length);
	line[length] = '\0';

	/* In text, the address of the kernel function that took the line may come first. */
	value = strstr(line, RECORDING_PREFIX);
	if (!value)
		return;
	value += strlen(RECORDING_PREFIX);
	name = strsep(&value, "=");
	if (!value)
		return;

	LL_SEARCH_SCALAR(recording->hosts, host, index, event->host);
	if (!host) {
		host = xzalloc(sizeof(*host));
		host->index = event->host;
		LL_APPEND(recording->hosts, host);
	}
	read_fact(recording, host, event, name, value);
}

static void publish_rises(struct session *session, unsigned int host, const struct counted *object)
{
	char list[FACT_BYTES] = "";

	for (const struct counter_history *each = object->counters; each; each = each->next) {
		char *item;

		if (each->was_reset)
			item = xasprintf("%s was reset", each->name);
		else if (each->rise)
			item = xasprintf("%s +%llu", each->name, each->rise);
		else
			continue;
		append(list, item);
		free(item);
	}
	session_set_fact(session, host, object->name, *list ? list : "no counter rose");
}

static void recording_finish(void *state)
{
	struct recording *recording = state;

	for (struct recorded_host *host = recording->hosts; host; host = host->next)
		for (struct counted *object = host->objects; object; object = object->next)
			if (object->read_twice)
				publish_rises(recording->session, host->index, object);
}

static void *recording_create(struct session *session)
{
	struct recording *recording = xzalloc(sizeof(*recording));

	recording->session = session;
	return recording;
}

static void free_object(struct counted *object)
{
	struct counter_history *counter, *next;

	LL_FOREACH_SAFE(object->counters, counter, next)
		free(counter);
	free(object);
}

static void recording_destroy(void *state)
{
	struct recording *recording = state;
	struct recorded_host *host, *next_host;
	struct counted *object, *next_object;

	LL_FOREACH_SAFE(recording->hosts, host, next_host) {
		LL_FOREACH_SAFE(host->objects, object, next_object)
			free_object(object);
		free(host);
	}
	free(recording);
}

static const struct event_spec marker_specs[] = {
	{ "ftrace", "print", handle_marker, .fields = { STRING("buf", SLOT_TEXT) } },
	{}
};

static const struct event_family markers = { .specs = marker_specs };

const struct protocol recording_protocol = {
	.families = (const struct event_family *const []){ &markers, NULL },
	.create = recording_create,
	.destroy = recording_destroy,
	.finish = recording_finish,
};
