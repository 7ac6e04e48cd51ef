// SPDX-License-Identifier: GPL-2.0
/*
 * Tells the server's connections apart. Stock events give a client's address
 * without its port, and CQ ids repeat between devices, so this goes by CQ id,
 * address and xid series together.
 */
#include <stdlib.h>

#include "protocol/nfs/stores/client.h"
#include "protocol/nfs/stores/server.h"

#define LINKS_MAX	4096

void link_set_cqs(struct nfs *nfs, struct link *link, u32 receive_cq, u32 send_cq)
{
	if (receive_cq != NO_CQ && link->receive_cq == NO_CQ) {
		link->receive_cq = receive_cq;
		table_add(&nfs->server.links_by_cq, &link->by_receive_cq, link->host,
			  link_cq_key(receive_cq, false));
	}
	if (send_cq != NO_CQ && link->send_cq == NO_CQ) {
		link->send_cq = send_cq;
		table_add(&nfs->server.links_by_cq, &link->by_send_cq, link->host,
			  link_cq_key(send_cq, true));
	}
}

void link_forget_cqs(struct nfs *nfs, struct link *link)
{
	table_remove(&nfs->server.links_by_cq, &link->by_receive_cq);
	table_remove(&nfs->server.links_by_cq, &link->by_send_cq);
	link->receive_cq = NO_CQ;
	link->send_cq = NO_CQ;
}

/* Starts @link's next connection. */
void link_reopen(struct nfs *nfs, struct link *link)
{
	link_forget_cqs(nfs, link);
	link->generation++;
	link->session_id = 0;
	link->endpoints = ENDPOINTS_UNKNOWN;
	link->accepted_ns = UNKNOWN;
	link->ended_ns = UNKNOWN;
	link->idle_flushes = 0;
	link->flushed = false;
	link->peer_closed = false;
	link->lost = false;
	link->spare = false;
	link->transport = NULL;
}

struct link *link_new(struct nfs *nfs, unsigned int host)
{
	struct link *link, *ended = NULL;
	unsigned int count = 0;

	DL_FOREACH(nfs->links, link) {
		if (link->spare)
			break;
		if (!ended && known(link->ended_ns))
			ended = link;
		count++;
	}
	if (!link && count >= LINKS_MAX)
		link = ended ? ended : nfs->links;
	if (!link) {
		link = xzalloc(sizeof(*link));
		DL_APPEND(nfs->links, link);
	}
	link_reopen(nfs, link);
	link->host = host;
	link->has_xid = false;
	link->credits = UNKNOWN;
	return link;
}

struct link *link_accept(struct nfs *nfs, const struct event *event,
			 const struct endpoints *endpoints)
{
	struct link *link = link_new(nfs, event->host);

	link->endpoints = *endpoints;
	link->accepted_ns = event->time;
	return link;
}

struct link *link_of_cq(struct nfs *nfs, unsigned int host, u32 cq)
{
	struct link *best = NULL;
	int best_fit = 0;

	for (int send = 0; send <= 1; send++) {
		struct entry *entry = table_find(&nfs->server.links_by_cq, host, link_cq_key(cq, send));

		for (; entry; entry = table_find_next(entry)) {
			struct link *link = as_link(entry);
			int fit = 1 + !known(link->ended_ns);

			if (fit > best_fit) {
				best = link;
				best_fit = fit;
			}
		}
	}
	return best;
}

struct link *link_of_client(struct nfs *nfs, unsigned int host, const struct address *client)
{
	struct link *link, *only = NULL;
	unsigned int count = 0;

	DL_FOREACH(nfs->links, link) {
		const struct address *remote = &link->endpoints.remote;

		if (link->host != host || link->spare ||
		    link->detached_generation == link->generation || !client->host ||
		    remote->host != client->host)
			continue;
		if (client->port && remote->port == client->port)
			return link;
		if (client->port && remote->port)
			continue;
		if (link->flushed || link->peer_closed)
			return link;
		only = link;
		count++;
	}
	return count == 1 ? only : NULL;
}

void link_join(struct link *link, struct transport *transport)
{
	if (!transport || link->transport || known(link->ended_ns))
		return;
	link->transport = transport;
	link->reconnects_at_join = transport->connection->reconnects;
	if (link->own_connection)
		connection_merge(transport->connection, link->own_connection);
	link->own_connection = NULL;
}

void link_join_call(const struct call *call)
{
	if (call->rpc && call->certain && call->generation == call->link->generation)
		link_join(call->link, call->rpc->transport);
}

static void fill_address(struct address *address, const struct address *from)
{
	if (from->host && (!address->host || (from->port && address->host == from->host)))
		*address = *from;
}

/* Made only when needed, since the client's serves both ends where it is recorded. */
struct connection *link_connection(struct nfs *nfs, struct link *link)
{
	struct connection *connection;

	if (!link->transport && !link->own_connection) {
		link->own_connection = session_new_connection(nfs->session, PROTOCOL_NFS,
							      link->host, SIDE_SERVER);
		link->own_connection->opened_ns = link->accepted_ns;
		if (known(link->ended_ns) && !link->lost) {
			link->own_connection->state = CONNECTION_CLOSED;
			link->own_connection->closed_ns = link->ended_ns;
		}
	}
	connection = link->transport ? link->transport->connection : link->own_connection;
	if (link->transport && connection->reconnects != link->reconnects_at_join)
		return connection;

	connection->sides |= SIDE_SERVER;
	fill_address(&connection->client, &link->endpoints.remote);
	fill_address(&connection->server, &link->endpoints.local);
	if (link->endpoints.device)
		connection->server_device = link->endpoints.device;
	if (!link->transport) {
		connection->qp_number = link->endpoints.qp_number;
		connection->credits = link->credits;
	}
	return connection;
}

/* Our own events prove a connection that carried no request. */
void links_show_idle(struct nfs *nfs)
{
	struct link *link;

	DL_FOREACH(nfs->links, link)
		if (link->session_id && !link->has_xid && !known(link->ended_ns))
			link_connection(nfs, link);
}

void links_free(struct nfs *nfs)
{
	struct link *link;

	while ((link = nfs->links)) {
		nfs->links = link->next;
		link_forget_cqs(nfs, link);
		free(link);
	}
}
