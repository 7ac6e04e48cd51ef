/* SPDX-License-Identifier: GPL-2.0 */
/* The NFS server's side: calls and the links they arrive on. */
#ifndef RDMATRACE_PROTOCOL_NFS_STORES_SERVER_H
#define RDMATRACE_PROTOCOL_NFS_STORES_SERVER_H

#include "protocol/nfs/stores/state.h"

/* The keys of completions that have no id. */
#define ANY_RECEIVE	key_pair(NO_CQ, 0)
#define ANY_READ	key_pair(NO_CQ, 1)
/* In place of a completion id: the call waits for any thread to carry on after its Read. */
#define ANY_THREAD	UINT32_MAX

/* A client's transport as the server sees it, through all its reconnects. */
struct link {
	struct entry by_receive_cq, by_send_cq, by_client;
	struct pending pending;
	unsigned int host;
	u32 receive_cq, send_cq;
	u32 session_id;			/* from our own events, or 0 */
	unsigned int generation;	/* goes up with each reconnect */

	u32 first_xid, last_xid;
	bool has_xid;
	bool counts_up;			/* its xids have been seen to form a series */
	u32 losses;			/* its host's, as of its last call */
	s64 last_arrived_ns;

	struct endpoints endpoints;
	s64 credits;
	s64 accepted_ns, ended_ns;
	unsigned int detached_generation;	/* the last that the server has let go of */
	unsigned int idle_flushes;	/* unreported, while they may be an unmount's */
	bool flushed, peer_closed;
	bool post_refused;		/* at @post_refused_ns, while it was sound */
	s64 post_refused_ns;
	bool lost;			/* it ended, and not in good order */

	/* The client's, where that is recorded; it then says what the state is. */
	struct transport *transport;
	s64 connected_ns;		/* the transport's, when they were joined */
	struct connection *own_connection;
	bool over_limit;		/* it gets no connection of its own */
};

/* The server's half of one attempt at a request. */
struct call {
	struct entry by_xid, by_cq, by_post;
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
	bool replayed;			/* answered from the duplicate reply cache */
	bool certain;			/* that @rpc is its other half */
	bool left_thread;		/* for its Read, and no rpcrdma event will name the next */
	bool acknowledged;
	bool dropped;			/* its connection ended before it was answered */
	bool counted;			/* as part of another half or attempt */

	const char *op, *label;
	struct address client;
	int op_rank;			/* how well @op describes a COMPOUND */
	int status;
	unsigned int earlier_attempts, earlier_executions;
	struct chunk chunks[CHUNK_KINDS];
	s64 written_bytes, send_bytes;
	struct file_io io;

	s64 first_arrived_ns;		/* of an earlier attempt */
	s64 arrived_ns, decoded_ns, read_posted_ns, read_done_ns, resumed_ns, ended_ns;
	s64 stranded_ns;		/* when its connection ended before it could run */
	s64 processed_ns;		/* if known, it is a call and not a callback's reply */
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
	u32 accepted_cq;		/* the Receive CQ of the connection that it is accepting */
};

struct server_wc {
	struct entry entry;
	s64 time_ns;
};

extern const struct thread_type server_thread_type;

static inline struct server_thread *server_thread(struct nfs *nfs, const struct event *event)
{
	return thread_get(&nfs->server.threads, event);
}

static inline struct server_host *server_host(const struct nfs *nfs, unsigned int host)
{
	return &nfs->hosts[host].server;
}

static inline u32 event_cq(const struct event *event)
{
	return event_has(event, F_CQ) ? (u32)event_number(event, F_CQ) : NO_CQ;
}

static inline u64 event_cid(const struct event *event)
{
	return key_pair(event_cq(event), event_number(event, F_CID));
}

/* completion.c: what waits for a thread */
void completion_note(struct nfs *nfs, const struct event *event, u64 key);
void receives_forget(struct nfs *nfs, unsigned int host);
/* No thread will take the Receives that wait on @cq now. */
void cq_closes(struct nfs *nfs, unsigned int host, u32 cq, s64 time_ns);
bool receive_is_abandoned(const struct nfs *nfs, const struct server_wc *receive);
/* These two return when it completed, or UNKNOWN. */
s64 completion_take(struct nfs *nfs, unsigned int host, u64 key, s64 not_before_ns);
s64 receive_take(struct nfs *nfs, const struct event *event);

/* call.c: which call an event means */
/* One of which nothing is known, and that is in no table. */
void call_init(struct call *call, unsigned int host);
struct call *call_new(struct nfs *nfs, struct server_thread *thread, const struct event *event);
void call_bind(struct nfs *nfs, struct server_thread *thread, struct call *call);
/* Completion ids are reused, so after a gap only its xid tells the call. */
bool call_missed_events(const struct nfs *nfs, const struct call *call);
void call_touch(struct nfs *nfs, struct call *call, const struct event *event);
/* The call that @event's thread is running, if @event is about it. */
struct call *call_of_thread(struct nfs *nfs, const struct event *event);
/* The running call with @event's xid, or else a new one. @event's thread now runs it. */
struct call *call_take_up(struct nfs *nfs, const struct event *event);
/* Notes that the work request with @key will complete for @call. */
void call_await(struct nfs *nfs, struct call *call, u64 key);
/* The call that goes on in @event's thread, after the RDMA Read of the Receive that it names. */
struct call *call_find_resumed(struct nfs *nfs, const struct event *event);
/* For a call whose Read's completion has no id: takes the next one. */
void call_claim_read(struct nfs *nfs, struct call *call);
struct call *call_take_awaited(struct nfs *nfs, const struct event *event);
void call_acknowledged(struct nfs *nfs, struct call *call);
/* Its request is accounted for elsewhere. Frees it once it has ended. */
void call_discount(struct nfs *nfs, struct call *call);
void call_claim(struct call *call, struct rpc *rpc);
void call_disown(struct nfs *nfs, struct call *call);
unsigned int call_executions(const struct call *call);
bool calls_running_on(const struct nfs *nfs, const struct link *link);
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

static inline bool link_in_series(const struct link *link, u32 xid)
{
	return link->has_xid && known(xid_distance(xid, link->last_xid));
}

/* Each link, of any server, from the client with this address. */
#define for_each_link_from(link, nfs, address)						\
	table_for_each_equal(link, &(nfs)->server.links_by_client, by_client, 0,	\
			     (uintptr_t)(address))

/* Each link that may be from this client. If that is NULL: the latest to open or end. */
#define for_each_candidate_link(link, nfs, address)					\
	for (unsigned int n_ = ((link) = NULL, 0);					\
	     ((link) = link_next_candidate(nfs, address, link, n_)); n_++)

/* link.c: which link an event means */
struct link *link_next_candidate(struct nfs *nfs, const char *client, struct link *last,
				 unsigned int count);
struct link *link_new(struct nfs *nfs, unsigned int host);
struct link *link_accept(struct nfs *nfs, const struct event *event,
			 const struct endpoints *endpoints);
void link_take_over(struct nfs *nfs, struct link *link, struct link *fresh);
void link_set_cqs(struct nfs *nfs, struct link *link, u32 receive_cq, u32 send_cq);
void link_set_client(struct nfs *nfs, struct link *link, const struct address *client);
/* NULL if none has @cq, or if several could. With NO_CQ, any link of @host could. */
struct link *link_of_cq(struct nfs *nfs, unsigned int host, u32 cq, s64 time_ns);
/* The one open link to @client, or NULL. A port of 0 is any port. */
struct link *link_of_client(struct nfs *nfs, unsigned int host, const struct address *client);
/* The same, but any one of several will do. */
struct link *link_of_client_any(struct nfs *nfs, unsigned int host, const char *client);
void link_join(struct link *link, struct transport *transport);
void link_join_call(const struct call *call);
/* NULL past the limit on connections. */
struct connection *link_connection(struct nfs *nfs, struct link *link);
void links_show_idle(struct nfs *nfs);
void links_free(struct nfs *nfs);

#endif
