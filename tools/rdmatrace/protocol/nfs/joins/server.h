/* SPDX-License-Identifier: GPL-2.0 */
/* What follows from the server's events, and the pairing of its calls with RPCs. */
#ifndef RDMATRACE_PROTOCOL_NFS_JOINS_SERVER_H
#define RDMATRACE_PROTOCOL_NFS_JOINS_SERVER_H

#include "protocol/common/life.h"
#include "protocol/nfs/stores/client.h"
#include "protocol/nfs/stores/server.h"

/* call_life.c */
void call_prove_rdma(struct nfs *nfs, struct call *call);
void call_end(struct nfs *nfs, struct call *call, s64 time_ns);
void calls_finish(struct nfs *nfs);
void calls_settle(struct nfs *nfs, s64 settled_ns);
void calls_each_pending(struct nfs *nfs);

/* callback.c */
/* Notes that the callback @rpc, or its reply, went over RDMA on @cq. */
void callback_seen(struct nfs *nfs, struct rpc *rpc, const struct event *event, u32 cq);
bool callback_failed(const struct rpc *rpc);
/* Before a callback is handed out. */
void callback_settle(struct nfs *nfs, struct rpc *rpc);

/* call_link.c */
struct link *call_link(struct nfs *nfs, struct call *call);

/* link_life.c: how links end */
/* For a signal from the server. @link may be NULL. */
struct signal_origin link_origin(struct nfs *nfs, struct link *link, s64 time_ns);
/* Ends @link as lost, after signalling why. */
__printf(6, 7) void link_fail(struct nfs *nfs, struct link *link, s64 time_ns,
			      enum signal_kind kind, enum cause cause, const char *detail, ...);
void link_end(struct nfs *nfs, struct link *link, s64 time_ns, bool lost);
/* @call is the one whose work request was flushed, or NULL. */
void link_flushed(struct nfs *nfs, struct link *link, const struct call *call,
		  const struct event *event);
/* For a failed completion that no one link is known to own. */
void link_hold_error(struct nfs *nfs, const struct event *event);
void links_settle(struct nfs *nfs, s64 settled_ns);
/* The server has let go of it, for a reason that the trace does not give. */
void link_released(struct nfs *nfs, struct link *link, const struct event *event);
void link_peer_closed(struct nfs *nfs, struct link *link, const struct event *event);
void link_server_closed(struct nfs *nfs, struct link *link, const struct event *event);
void link_device_removed(struct nfs *nfs, struct link *link, const struct event *event);

/* join.c */
void join_call(struct nfs *nfs, struct call *call);
void join_rpc(struct nfs *nfs, struct rpc *rpc);
void join_leftovers(struct nfs *nfs, struct rpc *rpc);

/* stages.c: either half may be NULL */
void nfs_emit(struct nfs *nfs, struct rpc *rpc, struct call *call, bool completed);

#endif
