/* SPDX-License-Identifier: GPL-2.0 */
/* The NFS client's side: RPC tasks, their transports and their MRs. */
#ifndef RDMATRACE_PROTOCOL_NFS_STORES_CLIENT_H
#define RDMATRACE_PROTOCOL_NFS_STORES_CLIENT_H

#include "protocol/nfs/stores/state.h"
#include "protocol/nfs/stores/status.h"

#define TRANSPORT_CLIENTS	8

/* A disconnect from a transport's peer, which may be its own or a sibling's. */
struct maybe_closed {
	bool set;
	enum close_intent intent;
	int status;
};

/* One rpc_xprt. No stock event names it, so it is known by what it uses. */
struct transport {
	struct transport *prev, *next;
	struct connection *connection;
	unsigned int host;

	u32 send_cq, receive_cq;	/* new with each connect; unique only per device */
	u32 server_cq;			/* where its calls arrive */
	unsigned int server_cq_votes;
	u32 session_id;			/* from our own events, or 0 */
	u32 last_xid;
	bool has_xid;
	u32 clients[TRANSPORT_CLIENTS];	/* the latest RPC clients that used it */
	unsigned int client_count;

	unsigned int in_flight;
	u32 load_epoch;			/* goes up when that count starts over */
	s64 first_send_ns;		/* since it last connected */
	s64 full_ns;			/* when it last had no credit left */
	s64 inline_receive;

	bool connected, connecting, destroyed;
	bool closing;			/* this end has begun to disconnect */
	bool flushed;
	bool reply_overdue;		/* an RPC has timed out on it */
	bool timed_out;			/* the task that waits for this connect has */
	bool server_failed_first;
	s64 reject_reason;
	u64 starter;			/* the task that asked for this connect */
	struct maybe_closed maybe_closed;
};

/* The tries before an RPC that the server turned away: see backoff.c. */
struct backoff {
	s64 began_ns;			/* of the first, if there are @tries */
	unsigned int tries;
	u8 reason;			/* an enum deferral */
	bool unsure;			/* they count only if this one is turned away too */
	/* Once this one has been turned away. */
	bool task_sleeps;		/* its own task will try again */
	bool repeated;			/* a later try carries the wait */
};

/* The client's half of a request. Its times are UNKNOWN until they are seen. */
struct rpc {
	struct entry by_task, by_xid;
	struct pending pending;
	struct transport *transport;
	struct call *call;		/* of its latest attempt */
	unsigned int fit;		/* how sure that is */
	struct link *callback_link;
	struct mr *mrs;
	struct request_event *events;

	unsigned int host;
	u32 client, xid;
	u32 send_cid, load_epoch, session_id;
	struct loss_marks losses;
	u64 salt;
	bool has_xid, has_status;
	bool rdma;			/* proven */
	bool callback;
	enum side callback_sides;
	bool in_flight;
	bool timed_out;			/* the client tired of waiting for it at least once */
	bool chunks_stale;		/* from an attempt before this one */

	const char *op, *label, *process;
	s32 pid;
	int status;
	unsigned int attempts, calls, executions, mr_count;
	struct chunk chunks[CHUNK_KINDS];
	u32 handle;			/* of its first segment */
	u64 segment_offset;
	s64 payload_bytes;
	struct file_io io;

	s64 begun_ns, no_mr_ns, first_sent_ns, sent_ns, answered_ns, ended_ns;
	s64 no_slot_ns;			/* since when it has waited for a session slot */
	s64 slot_wait_ns, credit_wait_ns, mr_wait_ns;
	struct backoff backoff;
	s64 backlog_ns, rtt_ns, execute_ns;	/* as the kernel reports them */
};

struct mr {
	struct entry entry;
	struct mr *prev, *next;		/* of its rpc */
	struct rpc *rpc;
	struct connection *connection;
	u32 client, handle;
	u64 offset;
	s64 mapped_ns;
	s64 orphaned_ns;		/* when its rpc ended */
};

static inline struct client_host *client_host(struct nfs *nfs, unsigned int host)
{
	return &nfs->hosts[host].client;
}

static inline bool rpc_is_held(const struct nfs *nfs, const struct rpc *rpc)
{
	return rpc->pending.list == &nfs->client.held;
}

/* rpc.c: which rpc an event means */
/* One of which nothing is known, and that is in no table. */
struct rpc rpc_blank(unsigned int host, u32 client);
u64 event_task(const struct event *event);
struct rpc *rpc_new(struct nfs *nfs, const struct event *event);
struct rpc *rpc_find(struct nfs *nfs, unsigned int host, u64 task);
struct rpc *rpc_find_xid(struct nfs *nfs, unsigned int host, u32 xid);
struct rpc *rpc_find_callback(struct nfs *nfs, u32 xid);
/* The rpc that @event is about, new if need be. NULL if it names none. */
struct rpc *rpc_of(struct nfs *nfs, const struct event *event);
/* Always a new one: the task id, if in use, was used again. */
struct rpc *rpc_begin(struct nfs *nfs, const struct event *event);
void rpc_touch(struct nfs *nfs, struct rpc *rpc, const struct event *event);
void rpc_set_xid(struct nfs *nfs, struct rpc *rpc, u32 xid);
void rpc_answered(struct nfs *nfs, struct rpc *rpc, s64 time_ns);
void rpc_end(struct nfs *nfs, struct rpc *rpc, s64 time_ns);
bool rpc_is_rdma(struct nfs *nfs, struct rpc *rpc);
bool rpc_missed_events(const struct nfs *nfs, const struct rpc *rpc);
void rpc_free(struct nfs *nfs, struct rpc *rpc);
void rpcs_free(struct nfs *nfs);

/* transport.c: which transport an event means */
struct transport *transport_new(struct nfs *nfs, unsigned int host, const struct address *peer);
/* By its xid or RPC client alone; NULL if no transport of ours fits. */
struct transport *transport_guess(struct nfs *nfs, const struct rpc *rpc);
void transport_adopt(struct transport *transport, struct rpc *rpc);
void transport_send(struct nfs *nfs, struct rpc *rpc, const struct event *event);
void transport_of_reply(struct nfs *nfs, struct rpc *rpc, u32 receive_cq);
struct connection *rpc_connection(struct nfs *nfs, const struct rpc *rpc);
void transport_unload(struct rpc *rpc, s64 time_ns);
struct transport *transport_of_cq(struct nfs *nfs, unsigned int host, u32 cq);
bool transport_may_reach(const struct transport *transport, unsigned int host,
			 const struct address *peer);
void transport_signal(struct nfs *nfs, struct transport *transport, const struct event *event,
		      enum signal_kind kind, const char *detail);
void transport_connected(struct nfs *nfs, struct transport *transport, const struct event *event);
/* The transport that is connecting to @peer, or else the one that would. */
struct transport *transport_to_connect(struct nfs *nfs, unsigned int host,
				       const struct address *peer, bool started);
struct transport *transport_connecting_to(struct nfs *nfs, unsigned int host,
					  const struct address *peer, bool without_cq);
void transport_set_endpoints(struct transport *transport, const struct endpoints *endpoints);
void transports_forget_load(struct nfs *nfs, unsigned int host);
void transports_free(struct nfs *nfs);

/* mr.c */
static inline struct mr *as_mr(struct entry *entry)
{
	return owner_of(entry, struct mr, entry);
}

void mr_free(struct nfs *nfs, struct mr *mr);
void mr_forget(struct nfs *nfs, struct mr *mr);
void mrs_orphan(struct rpc *rpc, bool ended);
void mrs_forget(struct nfs *nfs, unsigned int host);
void mrs_report_leaks(struct nfs *nfs);
void mrs_free(struct nfs *nfs);

#endif
