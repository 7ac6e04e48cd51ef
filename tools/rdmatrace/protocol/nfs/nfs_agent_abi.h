/* SPDX-License-Identifier: GPL-2.0 */
/* What NFS puts in an agent's records: see protocol/common/agent_abi.h. */
#ifndef RDMATRACE_PROTOCOL_NFS_NFS_AGENT_ABI_H
#define RDMATRACE_PROTOCOL_NFS_NFS_AGENT_ABI_H

#include "protocol/common/agent_abi.h"

#define NFS_CALLBACK	(AGENT_FIRST_OWN_FLAG << 0)
/*
 * On a client, no reply came; or a pending task pauses before it tries again. On a server,
 * the connection has closed.
 */
#define NFS_UNANSWERED	(AGENT_FIRST_OWN_FLAG << 1)
/* @bytes is what was asked for, since the result does not say. */
#define NFS_BYTES_ASKED	(AGENT_FIRST_OWN_FLAG << 2)

/*
 * A request's @op. On a server, its version is 0 for programs other than NFS, an NFSv4
 * procedure is the COMPOUND's main operation, and @status is the code in the reply.
 */
#define NFS_OP(version, procedure)	((version) << 28 | ((procedure) & 0xfffffff))
#define NFS_OP_VERSION(op)		((op) >> 28)
#define NFS_OP_PROCEDURE(op)		((op) & 0xfffffff)

/* An event's @op. Its @name is the tracepoint's, unless said here. */
enum nfs_agent_event {
	NFS_CONNECTING,		/* after ns[0] jiffies */
	NFS_CONNECT_ENDED,	/* with @status */
	NFS_CONNECT_STATUS,	/* as a task that waited for it was told */
	NFS_CM_EVENT,		/* @tag, with @status */
	NFS_QP_EVENT,		/* @tag */
	NFS_COMPLETION,		/* with @status and the vendor's error @tag; @name is its kind */
	NFS_TIMED_OUT,		/* the RPC with xid @tag */
	NFS_FORCED,		/* by the process @pid and @name */
	NFS_DISCONNECTING,	/* @status is 0 if that is for being idle */
	NFS_DESTROYED,
	NFS_ACCEPTED,
	NFS_CUT_OFF,		/* the server could not send a reply */
	NFS_DETACHED,		/* by the process @pid and @name */
	/* These need no connection. */
	NFS_FIRST_FAULT,
	NFS_ACCEPT_FAILED = NFS_FIRST_FAULT,
	NFS_POST_FAILED,
	NFS_NO_MEMORY,
	NFS_BAD_VERSION,
	NFS_BAD_HEADER,
	NFS_BAD_CHUNK,
	NFS_MARSHAL_FAILED,
};

#endif
