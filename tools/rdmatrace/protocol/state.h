/* SPDX-License-Identifier: GPL-2.0 */
/* The inside of a session, for the files that implement it. */
#ifndef RDMATRACE_PROTOCOL_STATE_H
#define RDMATRACE_PROTOCOL_STATE_H

#include "protocol/protocol.h"

/* The protocols, and the few readers of events that belong to none. */
#define READERS_MAX	(PROTOCOL_COUNT + 8)
#define FAMILIES_MAX	64

/* Text rounds or cuts times to this. */
#define ROUNDING_NS	NSEC_PER_USEC

/* session time = own time in ns - (offset_ns + drift * (own time - pivot_ns)) */
struct clock_map {
	s64 offset_ns;
	s64 pivot_ns;
	double drift;
};

struct file {
	struct placed_source placed;
	struct source *source;
	struct clock_map clock;
	/* Known only where there are several files, which are read ahead. */
	s64 first_time, last_time;	/* on its own clock */
	bool whole_microseconds;

	u64 repeats;			/* events that another source of its host gave first */
	bool gave_events;
};

struct merge;
struct tick_samples;
struct unknown_event;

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
		struct recording *recording;	/* one of those */
		u64 families_seen;
		u64 protocols_connected, protocols_emitted;
		struct merge *merge;
		struct observer *observers;
		struct connection *connections, *last_connection;
		const struct job *job;
		struct mr_totals mrs[PROTOCOL_COUNT];
		struct coverage coverage[FAMILIES_MAX];
		s64 left_ns[PROTOCOL_COUNT];	/* see session_leave_protocol(); or 0 */
		void (*more_pending)(void *context);
		void *more_pending_context;
		bool keeping_events;
		s64 keep_since_ns, keep_until_ns;
		s64 now_ns;
		u64 handled;
		struct unknown_event *unknown_events;
		u64 *spec_counts;
		bool blind_to_rdma;
		char limit_passed[96];
	} run;
};

/* Where an entry of session_event_table() came from. */
struct route {
	const struct event_spec *spec;
	void (*handle)(void *state, const struct event *event);	/* the spec's */
	struct route *next;		/* the next spec of the same name */
	unsigned int index;
	bool takes_unknown;		/* its name ends in '*', and it has no handler */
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
void route_among_specs(struct session *session, const struct route *first,
		       const struct event *event);

/* blind_spot.c */
void blind_spot_check_unknown(struct session *session, const struct event *event);

static inline void route_deliver(struct session *session, const struct route *route,
				 const struct event *event)
{
	session->run.families_seen |= BIT(route->family);
	if (route->handle)
		route->handle(session->run.states[route->reader], event);
	else if (route->takes_unknown)
		blind_spot_check_unknown(session, event);
}

static inline void route_event(struct session *session, const struct route *route,
			       const struct event *event)
{
	session->run.spec_counts[route->index]++;
	if (route->next || event->lacks)
		route_among_specs(session, route, event);
	else
		route_deliver(session, route, event);
}

/* Reads file @index alone to its end, for @observer if there is one. */
void session_preview(struct session *session, unsigned int index, struct observer *observer);

/* Makes one host of the sources that share events. Their first and last times must be set. */
void join_overlapping_sources(struct session *session);

/* The next event of any source, on the session's clock; NULL when there is none for now. */
struct event *merge_next(struct session *session);
void merge_start(struct session *session);
void merge_end(struct session *session);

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

/* The next event of one file, on the session's clock. */
static inline struct event *file_next(const struct session *session, unsigned int index)
{
	const struct file *file = &session->files[index];
	struct event *event = source_next(file->source);

	if (event) {
		event->host = file->placed.host - session->hosts;
		event->source_index = index;
		event->own_time = event->time;
		event->time = file_time(file, event->time);
	}
	return event;
}

#endif
