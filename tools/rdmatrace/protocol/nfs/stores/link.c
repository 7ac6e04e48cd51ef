// SPDX-License-Identifier: GPL-2.0
/* The server's connections, by CQ id and by client. call_link.c finds the one of a call. */
#include <stdlib.h>

#include "protocol/nfs/stores/client.h"
#include "protocol/nfs/stores/server.h"
#include "protocol/recording.h"

/* How far back the search goes for a link that a client of unknown address has left. */
#define RECENT_LINKS	256
/* The same for one of a known address. */
#define ENDED_PER_CLIENT	256
/* The flushes of a connection that has ended all come within this. */
#define FLUSH_WINDOW_NS	NSEC_PER_SEC

void link_set_cqs(struct nfs *nfs, struct link *link, u32 receive_cq, u32 send_cq)
{
	if (receive_cq != NO_CQ && link->receive_cq == NO_CQ) {
		link->receive_cq = receive_cq;
		nfs->server.links_with_cq++;
		table_add(&nfs->server.links_by_cq, &link->by_receive_cq, link->host,
			  link_cq_key(receive_cq, false));
	}
	if (send_cq != NO_CQ && link->send_cq == NO_CQ) {
		link->send_cq = send_cq;
		table_add(&nfs->server.links_by_cq, &link->by_send_cq, link->host,
			  link_cq_key(send_cq, true));
	}
}

static void forget_cqs(struct nfs *nfs, struct link *link)
{
	nfs->server.links_with_cq -= entry_in_table(&link->by_receive_cq);
	table_remove(&nfs->server.links_by_cq, &link->by_receive_cq);
	table_remove(&nfs->server.links_by_cq, &link->by_send_cq);
	link->receive_cq = NO_CQ;
	link->send_cq = NO_CQ;
}

void link_set_client(struct nfs *nfs, struct link *link, const struct address *client)
{
	struct link *other, *oldest = NULL;
	unsigned int ended = 0;

	link->endpoints.remote = *client;
	if (client->host && nfs->server.has_ended_links)
		for_each_link_from(other, nfs, client->host)
			if (known(other->ended_ns) && !ended++)
				oldest = other;
	if (ended > ENDED_PER_CLIENT)
		table_remove(&nfs->server.links_by_client, &oldest->by_client);
	table_add(&nfs->server.links_by_client, &link->by_client, 0, (uintptr_t)client->host);
}

/* Starts @link's next connection. */
static void reopen(struct nfs *nfs, struct link *link, const struct endpoints *endpoints)
{
	forget_cqs(nfs, link);
	link->generation++;
	link->session_id = 0;
	link->accepted_ns = UNKNOWN;
	link->ended_ns = UNKNOWN;
	link->idle_flushes = 0;
	link->flushed = false;
	link->peer_closed = false;
	link->post_refused = false;
	link->lost = false;
	link->transport = NULL;
	link->endpoints = *endpoints;
	link_set_client(nfs, link, &endpoints->remote);
	pending_move(&link->pending, &nfs->server.links, UNKNOWN);
}

struct link *link_new(struct nfs *nfs, unsigned int host)
{
	struct link *link = pending_oldest(&nfs->server.spare_links, struct link, pending);
	bool full = nfs->server.links.count >= CONNECTIONS_MAX;

	if (full) {
		session_over_limit(nfs->session, "connections to NFS servers", CONNECTIONS_MAX);
		link = pending_oldest(&nfs->server.links, struct link, pending);
	} else if (!link) {
		link = xzalloc(sizeof(*link));
	}
	reopen(nfs, link, &ENDPOINTS_UNKNOWN);
	link->host = host;
	link->has_xid = false;
	link->counts_up = false;
	link->last_arrived_ns = UNKNOWN;
	link->credits = UNKNOWN;
	link->own_connection = NULL;
	link->over_limit = full;
	return link;
}

struct link *link_accept(struct nfs *nfs, const struct event *event,
			 const struct endpoints *endpoints)
{
	struct link *link = link_new(nfs, event->host);

	link->endpoints = *endpoints;
	link_set_client(nfs, link, &endpoints->remote);
	link->accepted_ns = event->time;
	return link;
}

static void unindex(struct nfs *nfs, struct link *link)
{
	forget_cqs(nfs, link);
	table_remove(&nfs->server.links_by_client, &link->by_client);
}

void link_take_over(struct nfs *nfs, struct link *link, struct link *fresh)
{
	reopen(nfs, link, &fresh->endpoints);
	link->accepted_ns = fresh->accepted_ns;
	link->session_id = fresh->session_id;
	link->credits = fresh->credits;
	link_set_cqs(nfs, link, fresh->receive_cq, fresh->send_cq);
	unindex(nfs, fresh);
	pending_move(&fresh->pending, &nfs->server.spare_links, UNKNOWN);
}

struct link *link_next_candidate(struct nfs *nfs, const char *client, struct link *last,
				 unsigned int count)
{
	const struct table *table = &nfs->server.links_by_client;
	struct entry *next;

	if (!client)
		return count == RECENT_LINKS ? NULL :
		       owner_of(last ? pending_older(&last->pending) :
				       pending_newest(&nfs->server.links), struct link, pending);
	next = last ? table_find_next(&last->by_client) : table_find(table, 0, (uintptr_t)client);
	/* After the client's own come those whose address is unknown. */
	if (!next && (!last || last->by_client.key[1]))
		next = table_find(table, 0, 0);
	return owner_of(next, struct link, by_client);
}

/* The links that a completion may be of. */
struct cq_owners {
	struct link *open, *ended;
	unsigned int open_count;
};

static void add_owner(struct cq_owners *owners, struct link *link)
{
	if (!known(link->ended_ns)) {
		owners->open = link;
		owners->open_count++;
	} else if (!owners->ended || link->ended_ns > owners->ended->ended_ns) {
		owners->ended = link;
	}
}

struct link *link_of_cq(struct nfs *nfs, unsigned int host, u32 cq, s64 time_ns)
{
	const struct table *table = &nfs->server.links_by_cq;
	struct cq_owners owners = {};
	struct link *link;

	if (cq != NO_CQ) {
		table_for_each_equal(link, table, by_receive_cq, host, link_cq_key(cq, false))
			add_owner(&owners, link);
		table_for_each_equal(link, table, by_send_cq, host, link_cq_key(cq, true))
			add_owner(&owners, link);
	} else if (nfs->server.links.count <= RECENT_LINKS) {
		pending_for_each(link, &nfs->server.links, pending)
			if (link->host == host)
				add_owner(&owners, link);
	}
	if (owners.ended && (!owners.open || time_ns < owners.ended->ended_ns + FLUSH_WINDOW_NS))
		return owners.ended;
	return owners.open_count == 1 ? owners.open : NULL;
}

static bool is_attached(const struct link *link, unsigned int host)
{
	return link->host == host && link->detached_generation != link->generation &&
	       link->endpoints.remote.host;
}

struct link *link_of_client_any(struct nfs *nfs, unsigned int host, const char *client)
{
	struct link *link;

	for_each_link_from(link, nfs, client)
		if (is_attached(link, host) && !known(link->ended_ns))
			break;
	return link;
}

struct link *link_of_client(struct nfs *nfs, unsigned int host, const struct address *client)
{
	struct link *link, *only = NULL;
	unsigned int count = 0;

	for_each_link_from(link, nfs, client->host) {
		const struct address *remote = &link->endpoints.remote;

		if (!is_attached(link, host))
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
	link->connected_ns = transport->connected_ns;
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

/* No stock event names the ports of a connection that is older than the trace. */
static void look_up_endpoints(struct nfs *nfs, struct link *link)
{
	const struct listed_connection *listed =
		recording_only_connection(nfs->session, link->host, link->endpoints.remote.host,
					  NFS_RDMA_PORT);

	if (listed)
		link->endpoints = (struct endpoints){
			listed->local, listed->remote, listed->device, listed->qp_number
		};
}

/* Made only when needed, since the client's serves both ends where it is recorded. */
struct connection *link_connection(struct nfs *nfs, struct link *link)
{
	struct connection *connection;

	if (!link->transport && link->over_limit)
		return NULL;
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
	if (link->transport && link->transport->connected_ns != link->connected_ns)
		return connection;

	if (!link->endpoints.remote.port && !known(link->accepted_ns) && !known(link->ended_ns))
		look_up_endpoints(nfs, link);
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

	pending_for_each(link, &nfs->server.links, pending)
		if (link->session_id && !link->has_xid && !known(link->ended_ns))
			link_connection(nfs, link);
}

void links_free(struct nfs *nfs)
{
	struct link *link;

	pending_for_each(link, &nfs->server.spare_links, pending)
		free(link);
	pending_for_each(link, &nfs->server.links, pending) {
		unindex(nfs, link);
		free(link);
	}
	table_delete_all(&nfs->server.callback_clients);
}
