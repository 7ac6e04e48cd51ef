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

/* transport_life.c: connects and disconnects */
void transport_lost(struct nfs *nfs, struct transport *transport, const struct event *event);
void transport_closed(struct nfs *nfs, struct transport *transport, const struct event *event,
		      bool for_good);
void transport_connect_failed(struct nfs *nfs, struct transport *transport,
			      const struct event *event, int error, const char *step);
bool transport_name_who_asked(struct nfs *nfs, struct transport *transport,
			      const struct event *event);
void transport_peer_closed(struct nfs *nfs, struct transport *transport, const struct event *event);
void transport_device_removed(struct nfs *nfs, struct transport *transport,
			      const struct event *event);

/* describe.c: requests in words, as evidence */
struct detail describe_failed_completion(struct nfs *nfs, const struct transport *transport,
					 const struct event *event);
struct detail describe_in_flight(struct nfs *nfs, const struct transport *transport, s64 now_ns);

#endif
