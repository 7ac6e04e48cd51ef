/* SPDX-License-Identifier: GPL-2.0 */
/* What the readers of each kind of input have in common. */
#ifndef RDMATRACE_INPUT_READER_H
#define RDMATRACE_INPUT_READER_H

#include "input/source.h"

/* A Unix time in the year 2065. The difference of two times cannot overflow. */
#define TIME_MAX	3000000000000000000LL
#define CPUS_MAX	8192
/* LTTng's deepest is SESSION/archives/CHUNK/ust/uid/N/64-bit/metadata. */
#define FOLDER_DEPTH_MAX	10
#define FOLDER_ENTRIES_MAX	200000

struct stream;

/* Each takes over @stream, and returns NULL with *@error set on failure. */
struct source *dat_open(struct stream *stream, const struct event_table *wanted, char **error);
struct source *text_open(struct stream *stream, const struct event_table *wanted, bool rewindable,
			 bool named, char **error);
struct source *perf_data_open(struct stream *stream, const struct event_table *wanted,
			      char **error);
/* Reads every trace under @folder. A @temporary one is removed with the source. */
struct source *ctf_open(const char *folder, bool temporary, const struct event_table *wanted,
			bool all_fields, char **error);

/* The index of the first spec that takes an event, or -1. @system may be NULL. */
int event_table_find(const struct event_table *table, const char *system, const char *name);
/* The next spec after @index with the same system and name, or -1. */
int event_table_next(const struct event_table *table, unsigned int index);

/* What the kernel's trace clock of this name counts. */
enum source_clock clock_by_name(const char *name);

/* Clears the counts and times, as they are before the first event. */
void source_reset_counts(struct source *source);

/* Only the first damage is kept: the rest tends to follow from it. */
__printf(2, 3) void source_damage(struct source *source, const char *format, ...);

/* Makes @event a loss marker, and counts it. Its time and CPU are left alone. */
void source_mark_loss(struct source *source, struct event *event, s64 count, s64 since,
		      bool wrapped);
/* The same for events that damage to the file hides. */
void source_mark_damage(struct source *source, struct event *event, s64 since);

static inline s64 bounded(s64 value, s64 limit)
{
	return max64(min64(value, limit), -limit);
}

static inline void source_count(struct source *source, u64 events, s64 first, s64 last)
{
	source->info.events += events;
	source->info.first_time = min_known(source->info.first_time, first);
	source->info.last_time = max64(source->info.last_time, last);
}

#endif
