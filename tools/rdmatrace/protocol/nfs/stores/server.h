/* SPDX-License-Identifier: GPL-2.0 */
/* The NFS server's side: calls and the links they arrive on. */
#ifndef RDMATRACE_PROTOCOL_NFS_STORES_SERVER_H
#define RDMATRACE_PROTOCOL_NFS_STORES_SERVER_H

#include "protocol/nfs/stores/state.h"

/* A client's transport as the server sees it, through all its reconnects. */
struct link {
	struct entry by_receive_cq, by_send_cq;
	struct link *prev, *next;
	unsigned int host;
	u32 receive_cq, send_cq;
	u32 session_id;			/* from our own events, or 0 */
	u32 last_xid;
	bool has_xid;
	unsigned int generation;	/* goes up with each reconnect */

	struct endpoints endpoints;
	s64 credits;
	s64 accepted_ns, ended_ns;
	unsigned int detached_generation;	/* the last that the server has let go of */
	unsigned int idle_flushes;	/* unreported, while they may be an unmount's */
	bool flushed, peer_closed;
	bool spare;			/* it turned out to continue another */
	bool lost;			/* it ended, and not in good order */

	/* The client's, where that is recorded; it then says what the state is. */
	struct transport *transport;
	unsigned int reconnects_at_join;
	struct connection *own_connection;
};

/* The server's half of one attempt at a request. */
struct call {
	struct entry by_xid, by_receive, by_post;
	struct pending pending;
	struct link *link;
	struct server_thread *thread;
	struct rpc *rpc;
	struct request_event *events;

	unsigned int host, generation;
	u32 xid, receive_cq, receive_cid, send_cq, handle;
	struct loss_marks losses;
	u64 salt;
	bool rdma;			/* proven */
	bool processed;			/* proven to be a call, not a callback's reply */
	bool replayed;			/* answered from the duplicate reply cache */
	bool certain;			/* that @rpc is its other half */
	bool acknowledged;
	bool dropped;			/* its connection ended before it was answered */
	bool counted;			/* as part of another half or attempt */

	const char *op, *label, *client;
	int op_rank;			/* how well @op describes a COMPOUND */
	int status;
	unsigned int earlier_attempts, earlier_executions;
	struct chunk chunks[CHUNK_KINDS];
	s64 written_bytes, send_bytes;
	struct file_io io;

	s64 first_arrived_ns;		/* of an earlier attempt */
	s64 arrived_ns, decoded_ns, read_posted_ns, read_done_ns, resumed_ns, ended_ns;
	s64 stranded_ns;		/* when its connection ended before it could run */
	s64 execute_ns;			/* as the kernel reports it */
};

/* Few of a call's events carry its xid. The rest belong to the call that their thread took up. */
struct server_thread {
	struct thread_entry entry;
	struct call *call;
	struct chunk chunks[CHUNK_KINDS];	/* of the header being decoded */
	u32 handle;
	u32 header_losses;
	bool bad_header;		/* its next Send is an error reply, to no call */
	s64 posted_ns;			/* a Send that no known call explains */
	u32 posted_cq;
};

extern const struct thread_type server_thread_type;

static inline struct server_thread *server_thread(struct nfs *nfs, const struct event *event)
{
	return thread_get(&nfs->server.threads, event);
}

/* call.c: which call an event means */
void receive_note(struct nfs *nfs, const struct event *event);
/* When the Receive that @event names completed, or UNKNOWN. */
s64 receive_take(struct nfs *nfs, const struct event *event);
void receives_forget(struct nfs *nfs, unsigned int host);
struct call *call_new(struct nfs *nfs, struct server_thread *thread, const struct event *event);
void call_bind(struct nfs *nfs, struct server_thread *thread, struct call *call);
/* Completion ids are reused, so after a gap only its xid tells the call. */
bool call_missed_events(const struct nfs *nfs, const struct call *call);
void call_touch(struct nfs *nfs, struct call *call, const struct event *event);
/* The call that @event's thread is running, if @event is about it. */
struct call *call_of_thread(struct nfs *nfs, const struct event *event);
struct call *call_find_running(struct nfs *nfs, unsigned int host, u32 xid);
/* Notes that the work request in @event will complete for @call. */
void call_await(struct nfs *nfs, struct call *call, const struct event *event);
struct call *call_take_awaited(struct nfs *nfs, const struct event *event);
void call_acknowledged(struct nfs *nfs, struct call *call);
/* Its request is accounted for elsewhere. Frees it once it has ended. */
void call_discount(struct nfs *nfs, struct call *call);
void call_claim(struct call *call, struct rpc *rpc);
void call_disown(struct nfs *nfs, struct call *call);
unsigned int call_executions(const struct call *call);
unsigned int calls_running_on(const struct nfs *nfs, const struct link *link);
/* Notes which calls had not got past their RDMA Read when @link ended. */
void calls_strand(struct nfs *nfs, struct link *link);
bool call_is_pending(const struct nfs *nfs, const struct call *call);
void call_free(struct nfs *nfs, struct call *call);
void calls_free(struct nfs *nfs);

/* The low bit of a key says which of a link's two entries it is. */
static inline u64 link_cq_key(u32 cq, bool send)
{
	return key_pair(cq, send);
}

static inline struct link *as_link(struct entry *entry)
{
	if (entry && entry->key[1] & 1)
		return container_of(entry, struct link, by_send_cq);
	return owner_of(entry, struct link, by_receive_cq);
}

/* link.c: which link an event means */
struct link *link_new(struct nfs *nfs, unsigned int host);
void link_reopen(struct nfs *nfs, struct link *link);
void link_forget_cqs(struct nfs *nfs, struct link *link);
struct link *link_accept(struct nfs *nfs, const struct event *event,
			 const struct endpoints *endpoints);
void link_set_cqs(struct nfs *nfs, struct link *link, u32 receive_cq, u32 send_cq);
struct link *link_of_cq(struct nfs *nfs, unsigned int host, u32 cq);
/* The one open link to @client, or NULL. A port of 0 is any port. */
struct link *link_of_client(struct nfs *nfs, unsigned int host, const struct address *client);
void link_join(struct link *link, struct transport *transport);
void link_join_call(const struct call *call);
struct connection *link_connection(struct nfs *nfs, struct link *link);
void links_show_idle(struct nfs *nfs);
void links_free(struct nfs *nfs);

#endif
