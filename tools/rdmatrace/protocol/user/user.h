/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the libibverbs and libfabric protocols share. Their objects belong to a
 * process, and one event names it for both, so they have one state.
 */
#ifndef RDMATRACE_PROTOCOL_USER_USER_H
#define RDMATRACE_PROTOCOL_USER_USER_H

#include <stdlib.h>

#include "input/origin.h"
#include "model/job.h"
#include "protocol/common/life.h"
#include "protocol/common/pending.h"

/* Of queues, endpoints, MRs and threads. */
#define USER_OBJECTS_MAX	262144

/* What recorded a process. Pids are unique, and events are lost, within one of these. */
struct tracer_state {
	struct entry entry;
	const struct trace_origin *origin;	/* NULL outside CTF */
	bool among_hosts;
	/* A gap is announced at its start, and events go missing until this time. */
	s64 gap_end_ns;
};

struct process {
	struct entry entry;
	struct pending exit;
	struct tracer_state *tracer;
	unsigned int host;
	s32 pid;
	const char *name;
	bool seen_whole;	/* from its start, and with nothing lost */
	bool lost_events;
	bool exited;
	bool listed_again;	/* its objects, for a tracer that came later */
	bool drives_adapter;	/* it has asked for the queues themselves */
	bool bypassed;		/* and that has been signalled */
	s64 rank_number;
	const char *job, *launcher;
	struct rank_state *rank;	/* from its first connection on */
	struct verbs_process *verbs;
	struct fabric_process *fabric;
};

struct user_state {
	struct session *session;
	struct table processes;
	struct pending_list exited;	/* kept for the events of their other threads */
	struct process *recent;
	unsigned int objects;
	unsigned int requests;
	unsigned int connections;
	u64 serial;			/* of the latest request */
	struct table tracers;
	unsigned int stocked;		/* receives: see verbs/stock.c */
	unsigned int addresses;		/* in address vectors */

	/* For the files of ranks.h. */
	struct job job;
	struct table names;
	struct table messages, messages_to, claims;
	struct table channels, sightings, bounds;
	s64 quickest_ns[64];		/* by the power of two of a message's size */
};

extern const struct protocol user_protocol;

struct process *user_process(struct user_state *user, const struct event *event);

/* NULL past the limit. */
struct connection *user_new_connection(struct user_state *user, const struct process *process,
				       enum protocol_id protocol, const char *device);

/* Fills in what every request of @process has. */
void user_request_init(const struct user_state *user, const struct process *process,
		       struct request *request, enum protocol_id protocol);

/* As session_keep_event_in(), and names the process where the trace has no context for it. */
void user_keep_event(struct user_state *user, struct request_event **list,
		     const struct event *event);

/* Signals a blind spot, once for a process. @what follows its name. */
void user_bypassed(struct user_state *user, struct process *process, s64 now_ns, const char *what);

/* Signals nothing without a connection. */
#define user_signal(user, about, kind, time_ns, ...)					\
	do {										\
		struct signal_origin from = user_origin(user, about, NULL, time_ns);	\
											\
		if (from.connection)							\
			signal_printf(&from, kind, __VA_ARGS__);				\
	} while (0)

static inline struct signal_origin user_origin(const struct user_state *user,
					       struct connection *connection, struct life *life,
					       s64 time_ns)
{
	return (struct signal_origin){ user->session, connection, SIDE_CLIENT, time_ns, life };
}

/* As table_new(), with one limit for all the objects of all processes. */
void *user_object_new(struct user_state *user, struct table *table, size_t size, u64 high, u64 low);
void user_object_delete(struct user_state *user, struct table *table, void *object);
void user_objects_delete(struct user_state *user, struct table *table);

/* Most programs tell their requests apart in one half of the id. */
static inline u32 user_tag(u64 id)
{
	return (u32)id ? id : id >> 32;
}

#endif
