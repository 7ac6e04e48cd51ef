/* SPDX-License-Identifier: GPL-2.0 */
/* A process's endpoints, and the operations in flight on them. */
#ifndef RDMATRACE_PROTOCOL_FABRIC_OPERATION_H
#define RDMATRACE_PROTOCOL_FABRIC_OPERATION_H

#include "protocol/fabric/fabric.h"

enum operation_kind { OP_SEND, OP_RECV, OP_TSEND, OP_TRECV, OP_READ, OP_WRITE, OP_UNKNOWN };

/* The calls to one peer, in one direction, that keep getting FI_EAGAIN. */
struct refusals {
	struct entry entry;
	s64 peer;
	enum operation_kind kind;
	u64 count;
	s64 since_ns, until_ns;
	s64 peer_closed_ns;		/* the endpoint's, when the run was first reported */
};

struct endpoint {
	struct entry entry;
	u32 id;
	u32 upper_id;			/* for one of a lower layer: whose work it does, or 0 */
	bool is_beneath;
	u32 av;				/* its address vector, or 0 */
	u64 name, peer_name;		/* as in struct envelope; the second if it has one peer */
	struct connection *connection;
	const char *domain;
	s64 tx_size;
	u32 tx_cq, rx_cq;
	struct operation *operations;	/* oldest first */
	unsigned int transmits;
	struct table refusals;
	s64 opened_ns;
	s64 completed_ns;
	s64 peer_closed_ns;
	bool has_many_peers;		/* so one that leaves is no fault by itself */
	bool connected;
	bool closing;
	struct life life;
};

struct operation {
	struct entry entry;				/* in a table if a completion is to come */
	struct operation *prev, *next;			/* on its endpoint */
	struct endpoint *endpoint;
	struct caller *caller;				/* while it is that thread's latest */
	u64 id;
	u64 context;
	u64 tag;
	u64 peer_name;					/* 0 for any, or unknown */
	u64 serial;
	s64 called_ns, posted_ns;
	s64 bytes;
	struct request_event *events;
	enum operation_kind kind;
	bool multi_recv;
	bool peeks;
	bool may_end_unseen;
};

/* A thread. Events that follow a call on the same thread are about that call. */
struct caller {
	struct entry entry;
	struct operation *latest;
	/* A call of efa's that has begun, and is an operation only if it posts. */
	u64 begun_context;
	s64 begun_ns;
};

struct fabric_process {
	struct table endpoints, callers, vectors;
	u64 name;			/* of the last endpoint to have an address */
	bool has_worked;
	struct table expecting;		/* operations, by whether each receives, and its key */
	bool probed;			/* so the provider's own events only repeat ours */
};

extern const struct symbol operation_kinds[];

static inline bool is_receive(enum operation_kind kind)
{
	return kind == OP_RECV || kind == OP_TRECV;
}

static inline const char *operation_name(enum operation_kind kind)
{
	const char *name = symbol_name(operation_kinds, kind);

	return name ? name : "UNKNOWN";
}

/* Either may be NULL. */
static inline struct operation *operation_older(struct operation *a, struct operation *b)
{
	return a && (!b || a->serial < b->serial) ? a : b;
}

struct fabric_process *fabric_of(struct process *process);

#define for_each_endpoint(each, process)						\
	for_each_owner(each, entry,							\
		       (process)->fabric ? (process)->fabric->endpoints.oldest : NULL,	\
		       table_newer)

/* These make what is new, and return NULL past the limit on objects. */
struct endpoint *endpoint_get(struct user_state *user, struct process *process, u32 id);
struct caller *caller_get(struct user_state *user, struct process *process, s32 tid);
struct connection *endpoint_connection(struct user_state *user, const struct process *process,
				       struct endpoint *endpoint);
void endpoint_close(struct user_state *user, struct process *process, struct endpoint *endpoint,
		    s64 now_ns);
void endpoint_lose(struct user_state *user, const struct process *process,
		   struct endpoint *endpoint, s64 now_ns);
/* When a peer shut down, if that may explain trouble at @now_ns; else UNKNOWN. */
s64 endpoint_peer_closed(const struct endpoint *endpoint, s64 now_ns);

/* With no call of operation_expect() after this, it counts as done once accepted. */
struct operation *operation_begin(struct user_state *user, struct process *process,
				  struct endpoint *endpoint, enum operation_kind kind,
				  const struct event *event);
void operation_expect(struct process *process, struct operation *operation, u64 key);
/* The oldest that expects @key, among receives or transmits or both; or NULL. */
struct operation *operation_expecting(const struct process *process, u64 key, bool receives,
				      bool transmits);
/* Hands it out as ended by @event, and keeps it. @status is NULL for success. */
void operation_emit(struct user_state *user, const struct process *process,
		    struct operation *operation, const char *status, unsigned int flags,
		    const struct event *event);
void operation_free(struct user_state *user, struct process *process, struct operation *operation);

/* peers.c. These do nothing unless the process is a rank. */
void operation_note_post(struct user_state *user, const struct process *process,
			 struct operation *operation, s64 peer);
void operation_note_refusal(struct user_state *user, const struct process *process,
			    const struct operation *operation);
void operation_note_transfer(struct user_state *user, const struct process *process,
			     const struct operation *operation);
/* True if its latency is only an upper bound. */
bool operation_note_completion(struct user_state *user, const struct process *process,
			       const struct operation *operation, u64 empty_polls, s64 now_ns);
/* @peer_name is 0 if it is unknown which peer has gone. */
void endpoint_note_loss(struct user_state *user, struct process *process,
			struct endpoint *endpoint, u64 peer_name, s64 now_ns);
void fabric_free_vectors(struct user_state *user, struct fabric_process *fabric);

/* refusals.c */
void refusals_note(struct user_state *user, struct endpoint *endpoint, const struct refusals *run);
/* Ends the run that is @like this one, or all for NULL, and reports those that were stuck. */
void refusals_end(struct user_state *user, const struct process *process, struct endpoint *endpoint,
		  const struct refusals *like, bool report);

#endif
