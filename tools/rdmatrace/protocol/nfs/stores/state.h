/* SPDX-License-Identifier: GPL-2.0 */
/*
 * NFS over RDMA. The client's half of a request is an rpc on a transport; the
 * server's is a call on a link. The xid joins the halves.
 */
#ifndef RDMATRACE_PROTOCOL_NFS_STORES_STATE_H
#define RDMATRACE_PROTOCOL_NFS_STORES_STATE_H

#include "protocol/nfs/stores/client_state.h"
#include "protocol/nfs/stores/server_state.h"
#include "protocol/rdma.h"

enum nfs_slot {
	F_TASK, F_CLIENT, F_XID, F_CQ, F_CID, F_STATUS, F_VENDOR_ERR, F_CREDITS,
	F_PROGRAM, F_VERSION, F_PROCEDURE, F_BACKLOG, F_RTT, F_EXECUTE, F_COUNT,
	F_MR, F_HANDLE, F_LENGTH, F_OFFSET, F_HEADER_LENGTH,
	F_PEER, F_PORT, F_LOCAL, F_STATE, F_DELAY, F_DEVICE, F_QP, F_EVENT,
	F_MAJOR, F_MINOR, F_FILE, F_NAME,
	F_CONNECTION, F_SEND_CQ, F_REASON, F_STEP, F_REJECT, F_REPLAYED,
	F_XPRT, F_BUFFER, F_FLAGS,
};

#define NFS_RDMA_PORT	20049

/* The client's replies to callbacks, and the write pad, belong to no RPC client. */
#define NO_CLIENT	UINT32_MAX

#define DETAIL_MAX	320

/* Both ends of a connection, as the host that logged it sees them. */
struct endpoints {
	struct address local, remote;
	const char *device;
	s64 qp_number;
};

#define ENDPOINTS_UNKNOWN	((struct endpoints){ .qp_number = UNKNOWN })

/* Many events are related only by coming next in the same thread. */
struct thread {
	struct thread_entry entry;

	/* On the client. */
	struct client_thread client;
	struct transport *worker_of;	/* it is carrying out a connect */
	bool saw_failure;		/* the completion being handled failed */
	bool disconnecting;		/* from @endpoints */

	struct endpoints endpoints;	/* of the connection it last worked on */
};

/* Lost events so far, when something was first and last seen. */
struct loss_marks {
	u32 first, last;
};

struct nfs_host {
	u32 losses;
	struct client_host client;
	struct server_host server;
	bool has_own_transports;
};

struct nfs {
	struct session *session;
	struct nfs_host *hosts;
	struct thread_table threads;
	s64 last_advance_ns;

	struct client_store client;
	struct table rpcs_by_xid;
	struct transport *transports;

	struct server_store server;
};

extern const struct thread_type nfs_thread_type;

static inline struct thread *nfs_thread(struct nfs *nfs, const struct event *event)
{
	return thread_get(&nfs->threads, event);
}

/* Reads PEER_FIELDS. */
struct address event_peer(const struct event *event);

/* What kind of work request a completion event is about, such as "Send". */
const char *completion_subject(const struct event *event);

static inline bool same_address(const struct address *a, const struct address *b)
{
	return a->host == b->host && a->port == b->port;
}

/*
 * A Linux client counts a transport's xids up from a random start, in its own
 * byte order, and keeps counting across reconnects. This is how far @xid is
 * ahead of @last in that series, or UNKNOWN if it is not part of it.
 */
s64 xid_distance(u32 xid, u32 last);

#endif
