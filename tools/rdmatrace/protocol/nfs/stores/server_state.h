/* SPDX-License-Identifier: GPL-2.0 */
/* The server's part of the state in state.h: for each host, and for the session. */
#ifndef RDMATRACE_PROTOCOL_NFS_STORES_SERVER_STATE_H
#define RDMATRACE_PROTOCOL_NFS_STORES_SERVER_STATE_H

#include "protocol/common/pending.h"
#include "protocol/common/thread.h"

struct server_host {
	/* Which kinds of event it has shown. */
	bool has_acks, has_own_links;
};

struct server_store {
	struct thread_table threads;
	struct table receives, calls_by_xid, calls_by_receive, calls_by_post;
	struct pending_list active;
	struct pending_list done;		/* waiting for a client's half */
	struct pending_list unacknowledged;	/* the client may send them again */
	struct table links_by_cq;
};

#endif
