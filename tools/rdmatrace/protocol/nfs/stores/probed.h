/* SPDX-License-Identifier: GPL-2.0 */
/* What probes have shown of the client's connections, before any request did. */
#ifndef RDMATRACE_PROTOCOL_NFS_STORES_PROBED_H
#define RDMATRACE_PROTOCOL_NFS_STORES_PROBED_H

#include "protocol/nfs/stores/transport.h"

struct probed_transport {
	struct entry entry;		/* by its Send CQ */
	unsigned int host;
	struct endpoints endpoints;
	u32 send_cq, receive_cq;
	u32 next_xid;			/* in the client's byte order */
};

/* The connected transport that @probed is, or NULL. */
struct transport *probed_find(struct nfs *nfs, const struct probed_transport *probed);
/* Describes that transport, which is made if @create; or else keeps @probed until it sends. */
struct transport *probed_apply(struct nfs *nfs, const struct probed_transport *probed, bool create);
/* One that was kept, or NULL. */
struct probed_transport *probed_kept(struct nfs *nfs, unsigned int host, u32 send_cq,
				     const char *device);
/* For a transport that has just shown its Send CQ and an xid. */
void probed_recall(struct nfs *nfs, struct transport *transport);

#endif
