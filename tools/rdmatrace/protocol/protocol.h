/* SPDX-License-Identifier: GPL-2.0 */
/* What a protocol gives to the session, and what it may ask of it. */
#ifndef RDMATRACE_PROTOCOL_PROTOCOL_H
#define RDMATRACE_PROTOCOL_PROTOCOL_H

#include "protocol/session.h"

struct block_message;
struct cm_message;
struct qp_trouble;

/* Events that are recorded together, and handled with the protocol's state. */
struct event_family {
	struct coverage coverage;	/* no name: it is not listed */
	bool proves_rdma;		/* unlike sunrpc or block events */
	const struct event_spec *specs;	/* up to one with no name */
	/* In place of @specs, to list what a tracker of protocol/common/ adds to a protocol. */
	const struct event_family *tracked_by;
};

/*
 * One state serves every file of a session. Ids are local to a host, so key
 * them by event.host too. Memory must stay bounded whatever the trace holds.
 */
struct protocol {
	const struct event_family *const *families;	/* up to NULL */
	void *(*create)(struct session *session);
	void (*destroy)(void *state);
	/* The rest may be NULL or 0. */
	void (*cm)(void *state, const struct cm_message *message);
	void (*block)(void *state, const struct block_message *message);
	/* Of a queue pair that one of its modules owns. */
	void (*qp_trouble)(void *state, const struct qp_trouble *trouble);
	void (*events_lost)(void *state, const struct event *marker);
	/* Now and then: hand out requests that were held for late events. */
	void (*advance)(void *state, s64 now_ns);
	/* The end: hand out what has completed. each_pending() follows. */
	void (*finish)(void *state);
	/* Passes each request in flight to session_emit(), and keeps it. */
	void (*each_pending)(void *state);
	unsigned int port;	/* that IANA has given to its servers */
};

/* Sets every field to unknown, zero or pending. */
void request_init(struct request *request, enum protocol_id protocol);

/*
 * Ends @stage at @time_ns, counting from the end of the span before. Set
 * start_ns first, and end_ns if there is one: times are kept between them, so
 * no span is negative. False, with nothing added, if @time_ns is UNKNOWN.
 */
bool request_add_span(struct request *request, enum stage stage, s64 time_ns);
/* The sum of its spans so far. */
s64 request_spans_ns(const struct request *request);

/*
 * Gives @request to the observers, after setting the latency from its start
 * and end, booking what no span covers as unknown, and summing the stages.
 * Where the clock has no time, all of these become unknown, unless the
 * protocol has set latency_ns and the spans from what the kernel reported.
 */
void session_emit(struct session *session, struct request *request);

/* Adds @event to a request's @list, if the session is keeping events. */
void session_keep_event_in(struct session *session, struct request_event **list,
			   const struct event *event);
void request_events_move(struct request_event **to, struct request_event **from);
void request_events_free(struct request_event **list);

/* Also keeps the connection's state, times and reconnect count. */
void session_signal(struct session *session, const struct signal *signal);

struct connection *session_new_connection(struct session *session, enum protocol_id protocol,
					  unsigned int host, enum side side);
/* Makes @other an alias of @connection, which takes over what it lacks. */
void connection_merge(struct connection *connection, struct connection *other);

void session_mr_registered(struct session *session, enum protocol_id protocol);
/* @held_ns is UNKNOWN if the registration was not seen. */
void session_mr_released(struct session *session, enum protocol_id protocol, s64 held_ns);
struct mr_totals *session_edit_mrs(struct session *session, enum protocol_id protocol);

/* @job is the protocol's, and lasts as long as its state. */
void session_set_job(struct session *session, const struct job *job);

struct host *session_edit_host(struct session *session, unsigned int index);
/* Sets or replaces a fact. */
void session_set_fact(struct session *session, unsigned int host, const char *name,
		      const char *value);

void session_measure(struct session *session, const struct measurement *measurement);

/* Measures a clock of ticks: the kernel says that @ticks of it took @ns. */
void session_time_sample(struct session *session, s64 ticks, s64 ns);

/* True while one of several files is read alone, to line up their clocks. */
bool session_is_preview(const struct session *session);

/* Says that something is left out for want of room, which makes the results partial. */
void session_over_limit(struct session *session, const char *what, unsigned int limit);

/* How far out of order two files' events can be; 0 with one file. */
s64 session_clock_slack(const struct session *session);

#endif
