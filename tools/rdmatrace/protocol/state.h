/* SPDX-License-Identifier: GPL-2.0 */
/* The inside of a session, for the files that implement it. */
#ifndef RDMATRACE_PROTOCOL_STATE_H
#define RDMATRACE_PROTOCOL_STATE_H

#include "protocol/protocol.h"

/* The protocols, and the few readers of events that belong to none. */
#define READERS_MAX	(PROTOCOL_COUNT + 8)
#define FAMILIES_MAX	64

/* session time = own time in ns - (offset_ns + drift * (own time - pivot_ns)) */
struct clock_map {
	s64 offset_ns;
	s64 pivot_ns;
	double drift;
};

struct file {
	struct placed_source placed;
	struct source *source;
	struct event *head;		/* read, and not yet handled */
	struct clock_map clock;
};

struct tick_samples;

struct session {
	struct file *files;
	unsigned int file_count;
	struct host *hosts;
	unsigned int host_count;
	s64 clock_slack_ns;
	bool has_time;
	bool is_preview;
	struct tick_samples *tick_samples;	/* only while a clock is measured */

	/* The rest is cleared by a rewind. */
	struct {
		void *states[READERS_MAX];
		u64 families_seen;
		u64 protocols_emitted;
		struct observer *observers;
		struct connection *connections, *last_connection;
		struct mr_totals mrs[PROTOCOL_COUNT];
		struct coverage coverage[FAMILIES_MAX];
		bool keeping_events;
		s64 keep_since_ns, keep_until_ns;
		s64 now_ns;
		u64 handled;
		char limit_passed[96];
	} run;
};

/* Where an entry of session_event_table() came from. */
struct route {
	const struct event_spec *spec;
	struct route *next;		/* another protocol that reads the same event */
	u8 reader;
	u8 family;
};

struct registry {
	struct event_table table;
	struct route *routes;
	const struct protocol *readers[READERS_MAX];
	unsigned int reader_count;
	const struct event_family *families[FAMILIES_MAX];
	unsigned int family_count;
};

const struct registry *registry_get(void);
/* Copies @event with its values in the slots that @spec asks for. */
void event_translate(const struct event *event, const struct event_spec *spec, struct event *out);

/* Reads file @index alone to its end, for @observer if there is one. */
void session_preview(struct session *session, unsigned int index, struct observer *observer);

/* Measures and lines up the files' clocks. Returns NULL, or a message to free. */
char *clocks_align(struct session *session);

static inline s64 file_time(const struct file *file, s64 time)
{
	const struct clock_map *map = &file->clock;

	if (!known(time))
		return UNKNOWN;
	if (file->placed.ticks_per_ns > 0)
		time = (s64)((long double)time / file->placed.ticks_per_ns);
	if (map->drift != 0)
		time -= (s64)(map->drift * (double)(time - map->pivot_ns));
	return time - map->offset_ns;
}

#endif
