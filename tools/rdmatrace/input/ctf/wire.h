/* SPDX-License-Identifier: GPL-2.0 */
/*
 * libbabeltrace2 aborts on some damaged traces, so it runs in a process of its
 * own, which also puts it on another core. This is what that process sends.
 */
#ifndef RDMATRACE_INPUT_CTF_WIRE_H
#define RDMATRACE_INPUT_CTF_WIRE_H

#include <stdio.h>
#include <string.h>

#include "input/source.h"

#define WIRE_FIELDS_MAX		32
#define WIRE_STRING_MAX		255
#define WIRE_MESSAGE_MAX	(16 << 10)
#define WIRE_CLASSES_MAX	65536
#define CTF_TRACES_MAX		16384

enum wire_kind {
	WIRE_TRACE,	/* a struct wire_trace, and the host's name */
	WIRE_CLASS,	/* number @class: a spec's index, then each field's kind and name */
	WIRE_EVENT,	/* of @class: the process's name, then each field's value */
	WIRE_LOSS,	/* up to @time: how many, since when, and whether a writer blocked them */
	WIRE_DAMAGE,	/* a string */
	WIRE_COUNTS,	/* only those that every message has */
	WIRE_END,
};

enum wire_field {
	WIRE_UNSIGNED,
	WIRE_SIGNED,
	WIRE_HEX,
	WIRE_STRING,
};

/* The field of @spec that takes a value of this name and kind, or NULL. */
static inline const struct field_spec *wire_find_field(const struct event_spec *spec,
						       const char *name, enum wire_field kind)
{
	for (int i = 0; i < EVENT_FIELDS_MAX && spec->fields[i].name; i++)
		if (!strcmp(spec->fields[i].name, name) &&
		    (spec->fields[i].type == FIELD_NUMBER) == (kind != WIRE_STRING))
			return &spec->fields[i];
	return NULL;
}

/* Numbers follow as one word each; strings as their length and then whole words. */
struct wire_message {
	u16 kind;
	u16 words;
	u32 class;
	s64 time;
	s32 pid;
	s32 tid;
	s32 cpu;
	/* What was read since the last message, wanted or not. */
	u32 events;
	s64 first_time;
	s64 last_time;
	u64 data[];
};

/* The ids are hashes of UUIDs, or 0. */
struct wire_trace {
	s64 clock_origin_ns;	/* the time at which its clock read 0; messages count from there */
	u64 is_unix_time;
	u64 tracer_id;
	u64 boot_id;
};

struct ctf_traces {
	char **paths;			/* each a folder with a "metadata" file */
	unsigned int count;
	const struct event_table *wanted;
	bool all_fields;		/* and not only those that the specs name */
};

/* decode.c: sends the traces from @first to before @end to @out, each with its WIRE_END. */
void ctf_decode(const struct ctf_traces *traces, unsigned int first, unsigned int end, FILE *out);

/*
 * salvage.c: libbabeltrace2 refuses all of a trace that has one stream cut
 * short. This returns a temporary folder with the whole packets of @path, and
 * says in *@damage what was cut; or NULL if nothing was. The caller frees both.
 */
char *ctf_salvage(const char *path, char **damage);
void ctf_salvage_remove(const char *path);
/* libbabeltrace2 loops for ever on a metadata file that ends inside a packet. */
bool ctf_metadata_is_whole(const char *path);

/* A flight recorder's save. Its times are on the trace's own clock. */
struct saved_ring {
	u64 id;			/* the same for each save of one ring; 0 if the trace is none */
	s64 whole_since_ns;	/* some CPU's events before this were overwritten; or UNKNOWN */
	s64 end_ns;
};

struct saved_ring ctf_saved_ring(const char *path);
/* Whether the trace in the folder @path is in CTF 2. */
bool ctf_is_version_2(const char *path);

#endif
