/* SPDX-License-Identifier: GPL-2.0 */
/* The NFS client's side: RPC tasks, their transports and their MRs. */
#ifndef RDMATRACE_PROTOCOL_NFS_STORES_CLIENT_H
#define RDMATRACE_PROTOCOL_NFS_STORES_CLIENT_H

#include "protocol/nfs/stores/status.h"
#include "protocol/nfs/stores/transport.h"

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
	struct rpc *prev, *next;	/* in flight on its transport */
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
	u64 transport_name;		/* only in VAST's driver; else 0 */
	bool has_xid, has_status;
	bool rdma;			/* proven */
	bool callback;
	enum side callback_sides;
	bool in_flight;
	bool timed_out;			/* at least once */
	u8 failed_transmits;		/* in a row */
	bool chunks_stale;		/* from an attempt before this one */

	const char *op, *label, *process;
	s32 pid;
	int status, connect_error;
	unsigned int attempts, calls, executions, mr_count;
	struct chunk chunks[CHUNK_KINDS];
	u32 handle;			/* of its first segment */
	u64 segment_offset;
	s64 payload_bytes;
	struct file_io io;

	s64 begun_ns, no_mr_ns, first_sent_ns, sent_ns, answered_ns, ended_ns;
	s64 no_slot_ns;			/* since when it has waited for a session slot */
	s64 connected_ns;		/* its transport's, when it was first sent */
	s64 slot_wait_ns, credit_wait_ns, mr_wait_ns;
	struct backoff backoff;
	s64 backlog_ns, rtt_ns, execute_ns;	/* as the kernel reports them */
};

struct mr {
	struct entry entry;
	struct mr *prev, *next;		/* of its rpc */
	struct rpc *rpc;
	struct transport *transport;	/* of that rpc, once it is gone */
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

static inline void rpc_stop_slot_wait(struct rpc *rpc, s64 time_ns)
{
	if (known(rpc->no_slot_ns))
		rpc->slot_wait_ns += time_ns - rpc->no_slot_ns;
	rpc->no_slot_ns = UNKNOWN;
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
/* By its xid or RPC client alone; NULL if no transport over RDMA fits. */
struct transport *rpc_guess_transport(struct nfs *nfs, const struct rpc *rpc);
void rpc_assign(struct nfs *nfs, struct rpc *rpc, struct transport *transport);
/* These count it into and out of its transport's requests in flight. */
void rpc_load(struct rpc *rpc);
void rpc_unload(struct rpc *rpc, s64 time_ns);
/* The one whose Send that was, or NULL. */
struct rpc *rpc_of_completion(const struct transport *transport,
			      const struct failed_wr *completion);
bool rpc_is_rdma(struct nfs *nfs, struct rpc *rpc);
bool rpc_missed_events(const struct nfs *nfs, const struct rpc *rpc);
void rpc_free(struct nfs *nfs, struct rpc *rpc);
void rpcs_free(struct nfs *nfs);

/* mr.c */
void mr_add(struct nfs *nfs, struct rpc *rpc, const struct mapping *mapping);
/* The first with @event's id. Ids repeat between devices. */
struct mr *mr_find(struct nfs *nfs, const struct event *event);
struct mr *mr_find_next(const struct mr *mr);
void mr_free(struct nfs *nfs, struct mr *mr);
void mrs_orphan(struct rpc *rpc, bool ended);
void mrs_forget(struct nfs *nfs, unsigned int host);
void mrs_report_leaks(struct nfs *nfs);
void mrs_free(struct nfs *nfs);

#endif
