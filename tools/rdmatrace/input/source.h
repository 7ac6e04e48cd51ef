/* SPDX-License-Identifier: GPL-2.0 */
/* A recording of any kind, read as events in time order. */
#ifndef RDMATRACE_INPUT_SOURCE_H
#define RDMATRACE_INPUT_SOURCE_H

#include "input/event.h"
#include "lib/secret.h"

enum source_clock {
	CLOCK_NANOSECONDS,
	CLOCK_TICKS,		/* steady, at a rate that the file does not give */
	CLOCK_ORDER_ONLY,	/* "counter" */
};

/* The counts and times grow as the source is read. */
struct source_info {
	const char *name;	/* for messages: the path as given */
	const char *argument;	/* the file, folder or archive that was named; or NULL */
	const char *format;	/* such as "trace.dat v7 zstd" or "perf script text" */
	const char *kernel;	/* its release, or NULL */
	bool is_log;		/* then @events counts lines */
	enum source_clock clock;
	s64 wall_offset_ns;	/* add to a time for the Unix time; or UNKNOWN */
	unsigned int machines;	/* that its events' origins name */

	u64 events;		/* every one, wanted or not */
	s64 first_time;		/* of any event; or UNKNOWN */
	s64 last_time;
	u64 lost_gaps;
	u64 lost_events;	/* a lower bound */
	u64 skipped_lines;
	u64 missing_events;	/* a text's header counts this many more: it is an excerpt */
	char *damage;		/* the first damage found, as a message; or NULL */

	/* On the first source of a folder or an archive: its files that are no recordings. */
	unsigned int passed_over;
	const char *first_passed_over;

	u64 bytes_read;
	u64 bytes_total;	/* 0 when unknown */
};

/* Each kind of input embeds a struct source, and fills in these. */
struct source_ops {
	struct event *(*next)(struct source *source);
	const char *(*process)(struct source *source, const struct event *event);
	char *(*describe)(struct source *source, const struct event *event);
	void (*rewind)(struct source *source);
	void (*close)(struct source *source);
};

struct source {
	const struct source_ops *ops;
	struct source_info info;
};

struct anchors;

struct event_table {
	const struct event_spec *const *specs;
	unsigned int count;
	const struct anchors *log_anchors;	/* one is in each line of a log that is wanted */
};

/*
 * Opens *@count paths: files, folders, archives or "-", telling their kinds from
 * the content. Returns an array to free, and sets *@count to its length. Returns
 * NULL and sets *@error, which the caller frees, if a path has nothing that can
 * be read. Damage found later goes to info.damage, and reading goes on past it
 * where it can.
 *
 * A pipe can be rewound only if @rewindable is set, it is not the only path, or
 * its clock does not count nanoseconds. Without @rewindable, event_describe() may
 * give only the wanted fields. info.clock is settled when this returns.
 */
struct source **sources_open(char *const *paths, unsigned int *count,
			     const struct event_table *wanted, bool rewindable, char **error);
/* The same for a path that must hold just one source. */
struct source *source_open(const char *path, const struct event_table *wanted,
			   bool rewindable, char **error);

/* The next wanted event or loss marker. NULL at the end, or when live and idle. */
static inline struct event *source_next(struct source *source)
{
	return source->ops->next(source);
}

/* Starts over, with the counts in @source->info at zero again. */
static inline void source_rewind(struct source *source)
{
	source->ops->rewind(source);
}

static inline void source_close(struct source *source)
{
	source->ops->close(source);
}

/* The interned name of the process that logged @event, or NULL. */
static inline const char *event_process(const struct event *event)
{
	return stand_in(SECRET_PROCESS, event->source->ops->process(event->source, event));
}

/* @event's fields as its trace prints them. Slow; the caller frees the text. */
static inline char *event_describe(const struct event *event)
{
	return event->source->ops->describe(event->source, event);
}

#endif
