/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The fields and handlers that the client's tables of events share.
 *
 * An event has a pattern for each way in which kernels print it. Up to Linux 5.10
 * they print addresses where later ones print CQ ids, and VAST's driver adds
 * "xprt=N" to many. A pattern with such a field after the port must come before
 * one without, or the port would take in the field.
 */
#ifndef RDMATRACE_PROTOCOL_NFS_HANDLERS_CLIENT_H
#define RDMATRACE_PROTOCOL_NFS_HANDLERS_CLIENT_H

#include "protocol/nfs/handlers/handlers.h"

#define TASK_NEEDS	"task_id client_id"

#define XID_FIELD	NUMBER("xid", F_XID)
#define XID_TEXT	TASK_TEXT " *xid={xid}"

#define TRANSPORT_FIELDS PEER_FIELDS, NUMBER("r_xprt", F_XPRT), NUMBER("xprt_id", F_XPRT)
#define OLD_PEER_TEXT	PEER_TEXT " r_xprt={r_xprt:x}"
#define VAST_PEER_TEXT	PEER_TEXT " xprt={xprt_id}"
#define PEER_NEEDS	"addr port"

/* message.c */
void rpc_sent(struct nfs *nfs, struct rpc *rpc, const struct event *event);

/* mr.c: an MR whose event named no task belongs to the segment that follows it */
void mr_claim(struct nfs *nfs, struct rpc *rpc, const struct event *event);

/* transport.c */
void note_intent(struct nfs *nfs, const struct event *event, enum close_intent intent);

/* completion.c */
void post_fails(void *state, const struct event *event);

/* sunrpc_only.c */
void sunrpc_reserved(struct nfs *nfs, struct rpc *rpc);
/* Whether @event, which is about @rpc, has the address of an RDMA server. */
bool sunrpc_names_peer(struct nfs *nfs, struct rpc *rpc, const struct event *event);
void sunrpc_task_ended(struct nfs *nfs, struct rpc *rpc, s64 time_ns);
void sunrpc_transmitted(struct nfs *nfs, struct rpc *rpc, const struct event *event);
void sunrpc_connect_ended(struct nfs *nfs, struct rpc *rpc, const struct event *event);
void sunrpc_looks_up_reply(void *state, const struct event *event);
void sunrpc_closes(struct nfs *nfs, const struct event *event, enum close_intent intent);

#endif
