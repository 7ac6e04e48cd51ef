// SPDX-License-Identifier: GPL-2.0
/*
 * Tells the server's connections apart. Stock events give a client's address
 * without its port, and CQ ids repeat between devices, so this goes by CQ id,
 * address and xid series together.
 */
#include <stdlib.h>

#include "protocol/nfs/client.h"
#include "protocol/nfs/server.h"

#define LINKS_MAX	4096

/* The low bit of a key says which of a link's two entries it is. */
static u64 cq_key(u32 cq, bool send)
{
	return key_pair(cq, send);
}

static struct link *as_link(struct entry *entry)
{
	if (entry && entry->key[1] & 1)
		return container_of(entry, struct link, by_send_cq);
	return owner_of(entry, struct link, by_receive_cq);
}

void link_set_cqs(struct nfs *nfs, struct link *link, u32 receive_cq, u32 send_cq)
{
	if (receive_cq != NO_CQ && link->receive_cq == NO_CQ) {
		link->receive_cq = receive_cq;
		table_add(&nfs->links_by_cq, &link->by_receive_cq, link->host,
			  cq_key(receive_cq, false));
	}
	if (send_cq != NO_CQ && link->send_cq == NO_CQ) {
		link->send_cq = send_cq;
		table_add(&nfs->links_by_cq, &link->by_send_cq, link->host, cq_key(send_cq, true));
	}
}

static void forget_cqs(struct nfs *nfs, struct link *link)
{
	table_remove(&nfs->links_by_cq, &link->by_receive_cq);
	table_remove(&nfs->links_by_cq, &link->by_send_cq);
	link->receive_cq = NO_CQ;
	link->send_cq = NO_CQ;
}

/* Starts @link's next connection. */
static void reopen(struct nfs *nfs, struct link *link)
{
	forget_cqs(nfs, link);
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

static struct link *link_new(struct nfs *nfs, unsigned int host)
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
	reopen(nfs, link);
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

static bool may_be_from(const struct link *link, const char *client)
{
	return !client || !link->endpoints.remote.host || link->endpoints.remote.host == client;
}

static bool in_series(const struct link *link, const struct call *call)
{
	return link->has_xid && known(xid_distance(call->xid, link->last_xid));
}

static int call_fit(const struct link *link, const struct call *call)
{
	/* Its CQ ids may since have gone to a new connection. */
	if (known(link->ended_ns) && known(call->arrived_ns) && call->arrived_ns > link->ended_ns)
		return 0;
	return may_be_from(link, call->client) ? 1 + !link->has_xid + 2 * in_series(link, call) : 0;
}

static struct link *find_by_cq(struct nfs *nfs, const struct call *call)
{
	bool by_send = call->receive_cq == NO_CQ;
	u64 key = cq_key(by_send ? call->send_cq : call->receive_cq, by_send);
	struct entry *entry = table_find(&nfs->links_by_cq, call->host, key);
	struct link *best = NULL;
	int best_fit = 0;

	for (; entry; entry = table_find_next(entry)) {
		int fit = call_fit(as_link(entry), call);

		if (fit > best_fit) {
			best = as_link(entry);
			best_fit = fit;
		}
	}
	return best;
}

/* One whose CQs are not known yet: just accepted, or seen only by a reply. */
static struct link *find_unplaced(struct nfs *nfs, const struct call *call)
{
	struct link *link, *found = NULL;

	DL_FOREACH(nfs->links, link) {
		if (link->host != call->host || link->spare || known(link->ended_ns) ||
		    !may_be_from(link, call->client))
			continue;
		if (link->receive_cq != NO_CQ && call->receive_cq != NO_CQ)
			continue;
		if (in_series(link, call))
			return link;
		if (!link->has_xid && link->receive_cq == NO_CQ && !found)
			found = link;
	}
	return found;
}

static struct link *find_predecessor(struct nfs *nfs, const struct link *fresh,
				     const struct call *call)
{
	struct link *link;

	DL_FOREACH(nfs->links, link)
		if (link != fresh && link->host == call->host && !link->spare &&
		    in_series(link, call) && may_be_from(link, call->client) &&
		    (known(link->ended_ns) || known(fresh->accepted_ns)))
			return link;
	return NULL;
}

/* @fresh carries on @link's series of xids, so the client has reconnected. */
static struct link *succeed(struct nfs *nfs, struct link *link, struct link *fresh,
			    const struct call *call)
{
	s64 accepted_ns = known(fresh->accepted_ns) ? fresh->accepted_ns :
			  max64(call->arrived_ns, call->decoded_ns);
	bool resent = xid_distance(call->xid, link->last_xid) <= 0;

	if (!known(link->ended_ns) || (resent && !link->lost))
		link_end(nfs, link, min_known(link->ended_ns, accepted_ns), true);
	if (link->own_connection && !link->transport)
		session_signal(nfs->session, &(struct signal){
			.kind = SIGNAL_CONNECTED,
			.time_ns = accepted_ns,
			.since_ns = UNKNOWN,
			.connection = link->own_connection,
			.side = SIDE_SERVER,
		});

	reopen(nfs, link);
	link->endpoints = fresh->endpoints;
	link->accepted_ns = fresh->accepted_ns;
	link->session_id = fresh->session_id;
	link->credits = fresh->credits;
	link_set_cqs(nfs, link, fresh->receive_cq, fresh->send_cq);
	forget_cqs(nfs, fresh);
	fresh->session_id = 0;
	fresh->spare = true;
	return link;
}

struct link *call_link(struct nfs *nfs, struct call *call)
{
	struct link *link = call->link, *predecessor;

	if (link)
		return link;
	link = find_by_cq(nfs, call);
	if (!link)
		link = find_unplaced(nfs, call);
	if (!link)
		link = link_new(nfs, call->host);
	if (!link->has_xid) {
		predecessor = find_predecessor(nfs, link, call);
		if (predecessor)
			link = succeed(nfs, predecessor, link, call);
	}

	link_set_cqs(nfs, link, call->receive_cq, call->send_cq);
	if (!link->endpoints.remote.host)
		link->endpoints.remote.host = call->client;
	if (!link->has_xid || !known(xid_distance(call->xid, link->last_xid)) ||
	    xid_distance(call->xid, link->last_xid) > 0)
		link->last_xid = call->xid;
	link->has_xid = true;
	call->link = link;
	call->generation = link->generation;
	return link;
}

struct link *link_of_cq(struct nfs *nfs, unsigned int host, u32 cq)
{
	struct link *best = NULL;
	int best_fit = 0;

	for (int send = 0; send <= 1; send++) {
		struct entry *entry = table_find(&nfs->links_by_cq, host, cq_key(cq, send));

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
		forget_cqs(nfs, link);
		free(link);
	}
}
