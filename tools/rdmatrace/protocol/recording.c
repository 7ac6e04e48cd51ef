// SPDX-License-Identifier: GPL-2.0
/* Turns the recorder's trace_marker lines into facts about their host. */
#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "protocol/recording_state.h"
#include "protocol/state.h"

#define LINE_BYTES		1024
#define MORE_BYTES		32	/* for ", N more" */
#define KEYED_FACTS_MAX		4096
#define CONNECTIONS_SHOWN	8
/* Keeps sums with any trace time inside 64 bits. It is in the year 2116. */
#define WALL_OFFSET_MAX		(INT64_MAX / 2)

struct recording {
	struct session *session;
	struct recorded_host **hosts;	/* by index; NULL for one that has no facts */
	unsigned int host_count;
};

void fact_list_add(struct fact_list *list, const char *format, ...)
{
	size_t length = strlen(list->text);
	char item[LINE_BYTES];
	va_list args;

	va_start(args, format);
	vsnprintf(item, sizeof(item), format, args);
	va_end(args);
	list->total++;
	if (length + strlen(item) + MORE_BYTES > FACT_BYTES)
		return;
	stpcpy(stpcpy(list->text + length, length ? ", " : ""), item);
	list->shown++;
}

void fact_list_publish(struct fact_list *list, struct recorded_host *host, const char *name,
		       const char *none)
{
	size_t length = strlen(list->text);

	if (list->total > list->shown)
		snprintf(list->text + length, FACT_BYTES - length, "%s%llu more",
			 length ? ", " : "", list->total - list->shown);
	session_set_fact(host->session, host->index, name, *list->text ? list->text : none);
	*list = (struct fact_list){};
}

static void read_wall_offset(struct recorded_host *recorded, const struct event *event, char *value)
{
	struct host *host = session_edit_host(recorded->session, event->host);
	u64 number;

	if (host->has_time && fact_number(value, &number) &&
	    (s64)number < WALL_OFFSET_MAX && (s64)number > -WALL_OFFSET_MAX)
		host->wall_offset_ns = number + event->own_time - event->time;
}

void recording_set_keyed(struct recorded_host *host, const char *name, const char *value)
{
	if (host_fact(session_host(host->session, host->index), name) ||
	    host->keyed_count++ < KEYED_FACTS_MAX)
		session_set_fact(host->session, host->index, name, value);
	else
		session_over_limit(host->session, "facts of one host", KEYED_FACTS_MAX);
}

/* "NAME=KEY REST" becomes the fact "NAME KEY". */
static void read_keyed(struct recorded_host *host, const char *kind, char *value)
{
	char *name = xasprintf("%s %s", kind, strsep(&value, " "));

	if (value)
		recording_set_keyed(host, name, value);
	free(name);
}

static void read_module(struct recorded_host *host, char *value)
{
	read_keyed(host, "module", value);
}

static void read_connection(struct recorded_host *host, char *value)
{
	char *words[5];

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		words[i] = strsep(&value, " ");
	if (words[4])
		recording_note_connection(host, words);
	if (words[4] && host->connections.shown < CONNECTIONS_SHOWN)
		fact_list_add(&host->connections, "%s -> %s (%s %s qp %s)", words[3], words[4],
			      words[0], words[1], words[2]);
}

/* The first list is the start's; each later one replaces the end's. */
static void end_connections(struct recorded_host *host, char *value)
{
	u64 total;

	if (!host->connections.total)
		recording_forget_connections(host);
	if (fact_number(value, &total))
		host->connections.total = total;
	host->listed_all = host->connections.total == table_count(&host->listed);
	fact_list_publish(&host->connections, host,
			  host->listed_once ? "connections at end" : "connections at start",
			  "none");
	host->listed_once = true;
}

static void read_format(struct recorded_host *host, char *value)
{
	u64 format;

	host->has_format = true;
	host->readable = fact_number(value, &format) && format <= RECORDING_FORMAT;
	if (!host->readable)
		session_set_fact(host->session, host->index, "recorder",
				 "a later release, whose facts this one cannot read");
}

static const struct fact_reader {
	const char *name;
	/* NULL for a fact that is shown as it stands. */
	void (*read)(struct recorded_host *host, char *value);
} fact_readers[] = {
	{ "counters", recording_read_counters },
	{ "pressure", recording_read_pressure },
	{ "sample", recording_read_sample },
	{ "port", recording_read_port },
	{ "late", recording_read_late },
	{ "in_flight", recording_read_in_flight },
	{ "thread", recording_read_thread },
	{ "mount", recording_read_mount },
	{ "export", recording_read_export },
	{ "file", recording_read_file },
	{ "module", read_module },
	{ "device", recording_read_device },
	{ "link", recording_read_link },
	{ "storage", recording_read_storage },
	{ "connection", read_connection },
	{ "connections", end_connections },
	{ "recorder" },
	{ "hostname" },
	{ "kernel" },
	{ "drivers" },
	{ "profile" },
	{ "peer" },
	{ "probes" },
	{ "lacks" },
	{ "trigger" },
	{ "log_lost" },
	{ "storage_left_out" },
	{}
};

static void read_protocol_fact(struct recorded_host *host, const char *name, char *value)
{
	for_each_recording(recording) {
		for_each_name(each, recording->plain_facts)
			if (!strcmp(*each, name))
				session_set_fact(host->session, host->index, name, value);
		for_each_name(each, recording->keyed_facts)
			if (!strcmp(*each, name))
				read_keyed(host, name, value);
	}
}

static void read_fact(struct recorded_host *host, const struct event *event, const char *name,
		      char *value)
{
	const struct fact_reader *reader = fact_readers;

	if (!strcmp(name, "format"))
		read_format(host, value);
	/* A thread's note can stand a moment before the first group. */
	if (!host->readable && (host->has_format || strcmp(name, "thread") != 0))
		return;
	host->now_ns = session_host(host->session, host->index)->has_time ? event->time : UNKNOWN;
	while (reader->name && strcmp(reader->name, name) != 0)
		reader++;
	if (reader->read)
		reader->read(host, value);
	else if (reader->name)
		session_set_fact(host->session, host->index, name, value);
	else if (!strcmp(name, "wall_offset_ns"))
		read_wall_offset(host, event, value);
	else
		read_protocol_fact(host, name, value);
}

static struct recorded_host *find_host(struct recording *recording, unsigned int index)
{
	struct recorded_host *host;

	for (; recording->host_count <= index; recording->host_count++) {
		recording->hosts = xreallocarray(recording->hosts, recording->host_count + 1,
						 sizeof(void *));
		recording->hosts[recording->host_count] = NULL;
	}
	if (recording->hosts[index])
		return recording->hosts[index];
	host = xzalloc(sizeof(*host));
	host->session = recording->session;
	host->index = index;
	host->sample_ns = UNKNOWN;
	host->previous_sample_ns = UNKNOWN;
	recording->hosts[index] = host;
	return host;
}

static void handle_marker(void *state, const struct event *event)
{
	const struct value *text = &event->values[SLOT_TEXT];
	char line[LINE_BYTES], *name, *value;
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
	if (value)
		read_fact(find_host(state, event->host), event, name, value);
}

static void handle_fork(void *state, const struct event *event)
{
	if (event_has(event, SLOT_THREAD) && event_has(event, SLOT_FLAGS))
		recording_thread_forked(find_host(state, event->host),
					(s32)event_number(event, SLOT_THREAD), event);
}

static void handle_rename(void *state, const struct event *event)
{
	recording_thread_renamed(find_host(state, event->host),
				 (s32)event_number(event, SLOT_THREAD) ?: event->pid, event);
}

void recording_note_tgid(struct session *session, const struct event *event)
{
	recording_thread_in_process(find_host(session->run.recording, event->host), event);
}

struct recorded_host *recording_host_if_any(const struct session *session, unsigned int index)
{
	const struct recording *recording = session->run.recording;

	return index < recording->host_count ? recording->hosts[index] : NULL;
}

const struct recorded_mount *recording_mounts(const struct session *session, unsigned int index)
{
	const struct recorded_host *host = recording_host_if_any(session, index);

	return host ? host->mounts : NULL;
}

void recording_add_owners(struct session *session, struct request *request)
{
	struct recorded_host *host = recording_host_if_any(session, request->host);

	if (host)
		recording_name_owners(host, request);
}

static void recording_finish(void *state)
{
	struct recording *recording = state;

	for (unsigned int i = 0; i < recording->host_count; i++)
		if (recording->hosts[i])
			recording_publish_counters(recording->hosts[i]);
}

static void *recording_create(struct session *session)
{
	struct recording *recording = xzalloc(sizeof(*recording));

	recording->session = session;
	session->run.recording = recording;
	return recording;
}

static void recording_destroy(void *state)
{
	struct recording *recording = state;

	for (unsigned int i = 0; i < recording->host_count; i++) {
		if (!recording->hosts[i])
			continue;
		recording_free_counters(recording->hosts[i]);
		recording_free_owners(recording->hosts[i]);
		recording_forget_connections(recording->hosts[i]);
		free(recording->hosts[i]);
	}
	free(recording->hosts);
	free(recording);
}

static const struct event_spec marker_specs[] = {
	{ "ftrace", "print", handle_marker, .fields = { STRING("buf", SLOT_TEXT) } },
	/* They only add to who made a request, so none of their fields is needed. */
	{ "task", "task_newtask", handle_fork, PROFILE_DEFAULT,
	  { NUMBER("pid", SLOT_THREAD), STRING("comm", SLOT_NAME),
	    NUMBER("clone_flags", SLOT_FLAGS) },
	  { "pid={pid} comm={comm} clone_flags={clone_flags:x}" }, .needs = "" },
	{ "task", "task_rename", handle_rename, PROFILE_DEFAULT,
	  { NUMBER("pid", SLOT_THREAD), STRING("oldcomm", SLOT_OLD_NAME),
	    STRING("newcomm", SLOT_NAME) },
	  { "pid={pid} oldcomm={oldcomm} newcomm={newcomm} oom_score_adj",
	    "oldcomm={oldcomm} newcomm={newcomm} oom_score_adj" }, .needs = "" },
	{}
};

static const struct event_family markers = { .specs = marker_specs };

const struct protocol recording_protocol = {
	.families = (const struct event_family *const []){ &markers, NULL },
	.create = recording_create,
	.destroy = recording_destroy,
	.finish = recording_finish,
};
