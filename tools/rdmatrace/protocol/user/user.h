/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the libibverbs and libfabric protocols share. Their objects belong to a
 * process, and one event names it for both, so they have one state.
 */
#ifndef RDMATRACE_PROTOCOL_USER_USER_H
#define RDMATRACE_PROTOCOL_USER_USER_H

#include <stdlib.h>

#include "lib/hash.h"
#include "protocol/protocol.h"

/* Past these, the oldest is forgotten or the newest is not followed. */
#define USER_PROCESSES_MAX	4096
#define USER_OBJECTS_MAX	65536
#define USER_REQUESTS_MAX	131072
#define USER_CONNECTIONS_MAX	32768

struct process {
	UT_hash_handle hh;
	struct {
		unsigned int host;
		s32 pid;
	} key;
	const char *name;
	bool seen_whole;	/* from its start, and with nothing lost */
	bool lost_events;
	bool exited;
	s64 exited_ns;
	struct verbs_process *verbs;
	struct fabric_process *fabric;
};

struct user_state {
	struct session *session;
	struct process *processes;
	struct process *recent;
	unsigned int objects;		/* queues, endpoints, MRs and threads */
	unsigned int requests;
	unsigned int connections;
	u64 serial;			/* of the latest request */
	/* A gap is announced at its start, and events go missing until this time. */
	s64 gap_end_ns;
	unsigned int gap_host;
};

/* Frees a hash table, and each element of it. */
#define FREE_HASH(head)							\
	do {								\
		typeof(head) element = (head), following;		\
									\
		HASH_CLEAR(hh, head);					\
		for (; element; element = following) {			\
			following = element->hh.next;			\
			free(element);					\
		}							\
	} while (0)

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

/* Signals nothing without a connection. */
__printf(6, 7) void user_signal(struct user_state *user, struct connection *connection,
				enum signal_kind kind, s64 time_ns, enum cause cause,
				const char *format, ...);

static inline bool user_take_object(struct user_state *user)
{
	if (user->objects == USER_OBJECTS_MAX) {
		session_over_limit(user->session, "queues, endpoints and MRs", USER_OBJECTS_MAX);
		return false;
	}
	user->objects++;
	return true;
}

/* Most programs tell their requests apart in one half of the id. */
static inline u32 user_tag(u64 id)
{
	return (u32)id ? id : id >> 32;
}

#endif
