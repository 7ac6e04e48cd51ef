/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the files of one run as one timeline, and hands out what is in it. */
#ifndef RDMATRACE_PROTOCOL_SESSION_H
#define RDMATRACE_PROTOCOL_SESSION_H

#include "input/source.h"
#include "model/host.h"
#include "model/protocol_info.h"

struct job;
struct session;

/*
 * Any of these may be NULL. What they are given is valid only during the
 * call, except for connections and interned names.
 */
struct observer {
	/* Once for each request, about in order of ending; pending ones last. */
	void (*request)(struct observer *observer, const struct request *request);
	void (*signal)(struct observer *observer, const struct signal *signal);
	void (*measurement)(struct observer *observer, const struct measurement *measurement);
	/* Now and then while reading. @total is 0 when unknown. */
	void (*progress)(struct observer *observer, u64 done, u64 total);
	struct observer *next;
};

/* A family of events, and whether the trace has it. */
struct coverage {
	enum protocol_id protocol;
	const char *name;		/* for scripts: "client", "server_rpc", ... */
	enum side side;
	bool ours;			/* needs this project's modules or probes */
	bool present;
	const char *events;		/* how to record it: "-e sunrpc" */
	const char *adds;		/* what it would tell */
};

/* Every event that a protocol reads: the table to open a source with. */
const struct event_table *session_event_table(void);

/*
 * Opens @paths, reading ahead where clocks must be lined up. Returns NULL and
 * sets *@error, which the caller frees, if one cannot be read at all.
 */
struct session *session_open(char *const *paths, unsigned int count, bool rewindable,
			     char **error);
/* A session on one source that is already open, such as a live one. Takes it over. */
struct session *session_from_source(struct source *source);
void session_close(struct session *session);

void session_observe(struct session *session, struct observer *observer);

/* Fill in request.events between these times. Slow, so keep them close. */
void session_keep_events(struct session *session, s64 since_ns, s64 until_ns);

/* Reads up to @limit events. False when there are no more, or none for now. */
bool session_read(struct session *session, u64 limit);
/* Tells a live session that time has passed with no events. */
void session_advance(struct session *session, s64 now_ns);
/* Hands out what is left, the pending requests among it. */
void session_finish(struct session *session);
/* Reads to the end, and finishes. */
void session_run(struct session *session);
/* Forgets observers and connections, and starts over. Needs @rewindable. */
void session_rewind(struct session *session);

/* Shows @observer alone each request that is in flight now. */
void session_each_pending(struct session *session, struct observer *observer);

/* For a live session that also has requests from elsewhere: @emit emits those in flight. */
void session_add_pending(struct session *session, void (*emit)(void *context), void *context);
/* Drops @protocol's requests that end from @time_ns on, since something else counts them. */
void session_leave_protocol(struct session *session, enum protocol_id protocol, s64 time_ns);
/* Once its events are off and read: ends that, and forgets the requests in flight. */
void session_reset_protocol(struct session *session, enum protocol_id protocol);

unsigned int session_source_count(const struct session *session);
const struct placed_source *session_source(const struct session *session, unsigned int index);
/* Those read so far. One that several sources hold counts once. */
u64 session_event_count(const struct session *session);
unsigned int session_host_count(const struct session *session);
const struct host *session_host(const struct session *session, unsigned int index);
struct connection *session_connections(const struct session *session);
/* The ranks of its programs, if it has any. */
const struct job *session_job(const struct session *session);
const struct mr_totals *session_mrs(const struct session *session, enum protocol_id protocol);
/* The families of each protocol that the trace has any event of. */
const struct coverage *session_coverage(struct session *session, unsigned int *count);
bool session_saw_rdma(const struct session *session);
/* The name of the @index'th RDMA event that is unknown and showed no failure; or NULL. */
const char *session_unknown_event(const struct session *session, unsigned int index);
/* The first limit that made it leave something out, as a message; or NULL. */
const char *session_limit_passed(const struct session *session);
/* The first and the latest time read. UNKNOWN without events or without a clock. */
s64 session_start_ns(const struct session *session);
s64 session_end_ns(const struct session *session);
s64 session_host_start_ns(const struct session *session, unsigned int host);
s64 session_host_end_ns(const struct session *session, unsigned int host);

#endif
