/* SPDX-License-Identifier: GPL-2.0 */
/* What follows from the client's events: finished RPCs, and transports that end. */
#ifndef RDMATRACE_PROTOCOL_NFS_JOINS_CLIENT_H
#define RDMATRACE_PROTOCOL_NFS_JOINS_CLIENT_H

#include "protocol/nfs/stores/client.h"

struct detail {
	char text[DETAIL_MAX];
};

/* rpc_life.c */
void rpcs_settle(struct nfs *nfs, s64 settled_ns);
void rpcs_finish(struct nfs *nfs);
void rpcs_each_pending(struct nfs *nfs);

/* backoff.c */
#define BACKOFF_PAUSE_MAX_NS	(20 * NSEC_PER_SEC)

void backoff_note_end(struct nfs *nfs, struct rpc *rpc);
/* @rpc is the next try after the held @earlier. */
void backoff_continue(struct nfs *nfs, struct rpc *rpc, struct rpc *earlier);
/* The same, if @rpc repeats what its thread was last turned away with. */
void backoff_continue_thread(struct nfs *nfs, struct rpc *rpc);
/* Of a held RPC: whether its next try is still due, and what that will inherit. */
bool backoff_is_pausing(const struct rpc *rpc, s64 now_ns);
struct backoff backoff_after(const struct rpc *rpc);

/* transport_life.c: connects and disconnects */
void transport_rpc_timed_out(struct nfs *nfs, struct rpc *rpc, s64 time_ns);
void transport_lost(struct nfs *nfs, struct transport *transport, const struct event *event);
void transport_closed(struct nfs *nfs, struct transport *transport, const struct event *event,
		      bool for_good);
void transport_connect_failed(struct nfs *nfs, struct transport *transport,
			      const struct event *event, int error, const char *step);
/* Who forced a disconnect is reported late, since it may yet prove to be a timeout. */
bool transport_was_forced(struct nfs *nfs, struct transport *transport);
void forced_close_explain(struct nfs *nfs, struct rpc *rpc, const struct event *event);
void forced_close_report(struct nfs *nfs, unsigned int host);
void transports_settle(struct nfs *nfs, s64 settled_ns);
void transport_peer_closed(struct nfs *nfs, struct transport *transport, const struct event *event);
void transport_device_removed(struct nfs *nfs, struct transport *transport,
			      const struct event *event);

/* describe.c: requests in words, as evidence */
struct detail describe_failed_completion(struct nfs *nfs, const struct transport *transport,
					 const struct event *event);
struct detail describe_in_flight(struct nfs *nfs, const struct transport *transport, s64 now_ns);

#endif
