/* SPDX-License-Identifier: GPL-2.0 */
/* The server's part of the state in state.h: for each host, and for the session. */
#ifndef RDMATRACE_PROTOCOL_NFS_STORES_SERVER_STATE_H
#define RDMATRACE_PROTOCOL_NFS_STORES_SERVER_STATE_H

#include "protocol/common/pending.h"
#include "protocol/common/thread.h"

struct server_host {
	/* Which kinds of event it has shown. */
	bool has_decodes, has_arrivals, has_svc_process, has_acks, has_own_links;
	bool sunrpc_only;		/* it has answered an RDMA client with no rpcrdma event */
	bool reuses_receives;		/* that no decode was seen for */
	bool needs_status;		/* its completion events report failures too */
	bool lacks_status;		/* but one did not, and that has been signalled */
	unsigned int unseen_arrivals;
	u64 error_reply;		/* the ids of its last Send in answer to a bad header */
};

/* A failed completion whose connection is not known yet. */
struct held_error {
	const char *subject;		/* NULL if there is none */
	unsigned int host;
	u32 cq;
	s64 status, time_ns;
};

struct server_store {
	struct thread_table threads;
	struct table completions, closed_cqs;
	struct table calls_by_xid, calls_by_cq, calls_by_post;
	struct pending_list active;
	struct pending_list done;		/* waiting for a client's half */
	struct pending_list unacknowledged;	/* the client may send them again */

	struct table links_by_cq, links_by_client;
	struct pending_list links;		/* in the order that they last opened or ended */
	struct pending_list spare_links;
	/* These two spare the search of a client's links for each new one. */
	unsigned int links_with_cq;
	bool has_ended_links;
	struct table callback_clients;
	struct held_error held_error;
};

#endif
