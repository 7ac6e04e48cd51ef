/* SPDX-License-Identifier: GPL-2.0 */
/* What follows from the client's events: finished RPCs, and transports that end. */
#ifndef RDMATRACE_PROTOCOL_NFS_JOINS_CLIENT_H
#define RDMATRACE_PROTOCOL_NFS_JOINS_CLIENT_H

#include "protocol/nfs/stores/client.h"

/* How many ended RPCs wait for proof that they went over RDMA. */
#define DOUBTFUL_MAX		4096
#define BACKOFF_PAUSE_MAX_NS	(20 * NSEC_PER_SEC)

struct detail {
	char text[DETAIL_MAX];
};

/* rpc_life.c */
bool client_lacks_replies(struct nfs *nfs, unsigned int index);
bool recorded_without_rpcrdma(struct nfs *nfs, unsigned int host);
void rpcs_settle(struct nfs *nfs, s64 settled_ns);
void rpcs_finish(struct nfs *nfs);
void rpcs_each_pending(struct nfs *nfs);

/* backoff.c */
void backoff_note_end(struct nfs *nfs, struct rpc *rpc);
/* @rpc is the next try after the held @earlier. */
void backoff_continue(struct nfs *nfs, struct rpc *rpc, struct rpc *earlier);
/* The same, if @rpc repeats what its thread was last turned away with. */
void backoff_continue_thread(struct nfs *nfs, struct rpc *rpc);
/* Of a held RPC: whether its next try is still due, and what that will inherit. */
bool backoff_is_pausing(const struct rpc *rpc, s64 now_ns);
struct backoff backoff_after(const struct rpc *rpc);

/* rebinding.c */
void rebinding_note_send(struct nfs *nfs, const struct rpc *rpc, s64 time_ns);

/* transport_match.c: which transport an event means */
void transport_send(struct nfs *nfs, struct rpc *rpc, const struct event *event);
void transport_of_reply(struct nfs *nfs, struct rpc *rpc, u32 receive_cq);
struct transport *transport_of_cq(struct nfs *nfs, unsigned int host, u32 cq);
/* Sets @unsure if another fits as well as the one returned. */
struct transport *transport_of_completion(struct nfs *nfs, unsigned int host,
					  const struct failed_wr *completion, bool *unsure);
/* The one that is connecting to @peer, or else the one that would; new if need be. */
struct transport *transport_to_connect(struct nfs *nfs, const struct event *event,
				       const struct address *peer, bool started);
struct transport *transport_connecting_to(struct nfs *nfs, unsigned int host,
					  const struct address *peer, bool without_cq);
/* How many transports a disconnect from @peer may mean. @found is one of them. */
unsigned int transport_to_close(struct nfs *nfs, const struct event *event,
				const struct address *peer, struct transport **found);
bool transport_shows_trouble(const struct transport *transport);

/* transport_life.c: connects and disconnects */
void transport_signal(struct nfs *nfs, const struct transport *transport, s64 time_ns,
		      enum signal_kind kind, const char *detail);
void transport_connected(struct nfs *nfs, struct transport *transport, s64 time_ns);
void transport_connect_failed(struct nfs *nfs, struct transport *transport, s64 time_ns, int error,
			      const char *step);
void transport_lost(struct nfs *nfs, struct transport *transport, s64 time_ns);
void transport_closed(struct nfs *nfs, struct transport *transport, s64 time_ns, bool for_good);
void transport_peer_closed(struct nfs *nfs, struct transport *transport, s64 time_ns);
void transport_device_removed(struct nfs *nfs, struct transport *transport, s64 time_ns);
void transport_completion_failed(struct nfs *nfs, struct transport *transport,
				 const struct failed_wr *completion);
void transport_rpc_timed_out(struct nfs *nfs, struct rpc *rpc, s64 time_ns);
/* Decides whether that was a loss. @status is rpcrdma's for the connection. */
void transport_disconnected(struct nfs *nfs, struct transport *transport, s64 time_ns,
			    enum close_intent intent, int status);
/* Of those that were marked as maybe closed. */
void transport_was_the_one_closed(struct nfs *nfs, struct transport *transport, s64 time_ns);
/* Gives the host's unplaced error to @transport; if that is NULL, to the likeliest. */
void transport_place_error(struct nfs *nfs, unsigned int host, struct transport *transport);
/* Who forced a disconnect is reported late, since it may yet prove to be a timeout. */
void forced_close_begin(struct nfs *nfs, const struct event *event);
bool forced_close_claim(struct nfs *nfs, struct transport *transport);
void forced_close_explain(struct nfs *nfs, struct rpc *rpc, const struct event *event);
/*
 * Among the connected transports to @peer, the one in trouble. Or else the longest without
 * a reply, if the close is forced, and the least busy if it is in good order.
 */
struct transport *transport_likeliest_to_close(struct nfs *nfs, unsigned int host,
					       const struct address *peer, enum close_intent intent);
void sunrpc_close_apply(struct nfs *nfs, unsigned int host);
/* Reports what has waited long enough for a further event. */
void transports_settle(struct nfs *nfs, s64 settled_ns);

/* describe.c: requests in words, as evidence */
struct detail describe_failed_completion(const struct transport *transport,
					 const struct failed_wr *completion);
struct detail describe_in_flight(struct nfs *nfs, const struct transport *transport, s64 now_ns);

#endif
