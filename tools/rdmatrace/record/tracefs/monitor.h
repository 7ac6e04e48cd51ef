/* SPDX-License-Identifier: GPL-2.0 */
/* A session on the running kernel, for top and the flight recorder. */
#ifndef RDMATRACE_RECORD_TRACEFS_MONITOR_H
#define RDMATRACE_RECORD_TRACEFS_MONITOR_H

#include "input/live.h"
#include "protocol/session.h"
#include "record/tracefs/tracer.h"

struct monitor {
	struct tracer *tracer;
	struct source *source;
	struct session *session;
	s64 now_ns;			/* the session has had every event up to here */
	s64 rest_ns;			/* how long to wait before the next monitor_read() */
	const struct traced_event *last_known;
	unsigned int most_connected;	/* at one time, in this session */
};

void monitor_open(struct monitor *monitor, struct tracer *tracer, struct page_tap tap);
/* Leaves the tracer open. */
void monitor_close(struct monitor *monitor);

/* Gives the session what has happened since the last call. False if the run must end. */
bool monitor_read(struct monitor *monitor);
/* For the end of a run: the same, right up to the present. */
void monitor_read_now(struct monitor *monitor);

/*
 * A session keeps every connection that it has seen. To hold its memory down, its
 * user starts it over, without observers, when too many of them have ended.
 */
#define MONITOR_RENEWED \
	"so many connections have ended that counts and requests in flight were forgotten"
bool monitor_is_cluttered(struct monitor *monitor);
void monitor_renew(struct monitor *monitor);

/* Shows @observer the requests in flight, unless events that may end them were lost. */
void monitor_each_pending(struct monitor *monitor, struct observer *observer);

#endif
