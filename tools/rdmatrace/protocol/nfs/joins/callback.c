// SPDX-License-Identifier: GPL-2.0
/*
 * NFSv4.1 callbacks, which the server sends as RPCs on its client's connection.
 *
 * One that fails before it is sent has no rpcrdma event. It belongs to the link that
 * earlier callbacks of the same RPC client went on, or to the client that nfsd names
 * right after it. Callbacks fail whenever a connection closes, so only a failure on
 * an open link is a fault of the callback path.
 */
#include "protocol/nfs/joins/server.h"

/* The status of a task that the kernel itself has cancelled. */
#define ERESTARTSYS	512

struct callback_client {
	struct entry entry;
	struct link *link;
	unsigned int generation;
};

void callback_seen(struct nfs *nfs, struct rpc *rpc, const struct event *event, u32 cq)
{
	struct link *link = link_of_cq(nfs, event->host, cq, event->time);
	struct table *clients = &nfs->server.callback_clients;
	struct callback_client *client;

	rpc->rdma = true;
	rpc->callback_sides |= SIDE_SERVER;
	rpc_touch(nfs, rpc, event);
	if (!link)
		return;
	rpc->callback_link = link;
	client = table_get(clients, rpc->host, rpc->client) ?:
		 table_new_evicting(clients, sizeof(*client), CONNECTIONS_MAX, rpc->host,
				    rpc->client);
	client->link = link;
	client->generation = link->generation;
}

bool callback_failed(const struct rpc *rpc)
{
	return rpc->callback && rpc->status < 0 && rpc->status != -ERESTARTSYS;
}

void callback_settle(struct nfs *nfs, struct rpc *rpc)
{
	struct callback_client *client = table_get(&nfs->server.callback_clients, rpc->host,
						   rpc->client);
	struct link *link = rpc->callback_link;
	struct signal_origin at;

	if (!link && client && client->generation == client->link->generation)
		link = client->link;
	if (!callback_failed(rpc) || !link || known(link->ended_ns) ||
	    link->accepted_ns > rpc->ended_ns)
		return;
	at = link_origin(nfs, link, rpc->ended_ns);
	signal_printf(&at, SIGNAL_CALLBACK_DOWN, CAUSE_CALLBACK_FAILED,
		      "the server's %s (xid 0x%08x) ended with %s, though the connection was up",
		      rpc->op ?: "callback", rpc->xid, errno_name(rpc->status));
	rpc->callback_link = link;
	rpc->callback_sides |= SIDE_SERVER;
	rpc->rdma = true;
}
