// SPDX-License-Identifier: GPL-2.0
/*
 * Indexes the client's transports by each CQ, by peer, by alias and by series.
 *
 * A series is found by its block of 65,536 xids. A transport whose counter is
 * at 0x51a2fff0 is filed under 0x51a2; the xid 0x51a30002 is looked for under
 * 0x51a3 and both its neighbours, and then compared with each transport there.
 */
#include <byteswap.h>
#include <stdlib.h>

#include "protocol/nfs/stores/transport.h"

/* Far more than a site has. It only keeps a damaged trace from filling the memory. */
#define TRANSPORTS_MAX	(4 * CONNECTIONS_MAX)
#define ALIASES_MAX	(2 * IN_FLIGHT_MAX)
/* Series are indexed by blocks of xids, as large as the window of xid_distance(). */
#define BLOCK_BITS	16
#define BIG_ENDIAN_KEY	BIT(32)

struct alias {
	struct entry entry;
	struct transport *transport;
};

static void index_by_peer(struct nfs *nfs, struct transport *transport, const struct address *peer)
{
	if (!transport->destroyed)
		table_add(&nfs->client.transports_by_peer, &transport->by_peer,
			  key_pair(transport->host, peer->port), (uintptr_t)peer->host);
}

struct transport *transport_new(struct nfs *nfs, unsigned int host, const struct address *peer)
{
	struct transport *transport;

	if (nfs->client.transport_count == TRANSPORTS_MAX) {
		session_over_limit(nfs->session, "NFS transports", TRANSPORTS_MAX);
		return nfs->transports->prev;
	}
	nfs->client.transport_count++;
	transport = xzalloc(sizeof(*transport));
	*transport = (struct transport){
		.connection = session_new_connection(nfs->session, PROTOCOL_NFS, host, SIDE_CLIENT),
		.host = host,
		.receive_cq = NO_CQ,
		.server_cq = NO_CQ,
		.full_ns = UNKNOWN,
		.inline_receive = UNKNOWN,
		.reject_reason = UNKNOWN,
		.connected = true,
	};
	DL_APPEND(nfs->transports, transport);
	transport_set_send_cq(nfs, transport, NO_CQ);
	index_by_peer(nfs, transport, &transport->connection->server);
	nfs->hosts[host].client.unknown_peers++;
	if (peer)
		transport_set_peer(nfs, transport, peer);
	return transport;
}

/* It stays in the index of series, for RPCs that end after it. */
void transport_destroy(struct nfs *nfs, struct transport *transport)
{
	transport->destroyed = true;
	table_remove(&nfs->client.transports_by_send_cq, &transport->by_send_cq);
	table_remove(&nfs->client.transports_by_receive_cq, &transport->by_receive_cq);
	table_remove(&nfs->client.transports_by_peer, &transport->by_peer);
}

void transport_set_send_cq(struct nfs *nfs, struct transport *transport, u32 cq)
{
	transport->send_cq = cq;
	if (!transport->destroyed)
		table_add(&nfs->client.transports_by_send_cq, &transport->by_send_cq,
			  transport->host, cq);
}

void transport_set_receive_cq(struct nfs *nfs, struct transport *transport, u32 cq)
{
	if (cq == transport->receive_cq || cq == UNNUMBERED_CQ || transport->destroyed)
		return;
	transport->receive_cq = cq;
	table_add(&nfs->client.transports_by_receive_cq, &transport->by_receive_cq,
		  transport->host, cq);
}

void transport_set_peer(struct nfs *nfs, struct transport *transport, const struct address *peer)
{
	const u64 *key = transport->by_peer.key;

	if (!peer->host)
		return;
	transport->connection->server = *peer;
	if (!key[1] && !transport->destroyed)
		nfs->hosts[transport->host].client.unknown_peers--;
	if (key[1] != (uintptr_t)peer->host || (u32)key[0] != peer->port)
		index_by_peer(nfs, transport, peer);
}

void transport_set_endpoints(struct nfs *nfs, struct transport *transport,
			     const struct endpoints *endpoints)
{
	struct connection *connection = transport->connection;

	transport_set_peer(nfs, transport, &endpoints->remote);
	if (endpoints->local.host)
		connection->client = endpoints->local;
	if (endpoints->device)
		connection->client_device = endpoints->device;
	if (known(endpoints->qp_number))
		connection->qp_number = endpoints->qp_number;
}

/* @xid's own block, the next and the one before; for a little-endian client, then a big-endian. */
u64 series_key(u32 xid, unsigned int index)
{
	static const int steps[] = { 0, -1, 1 };
	bool big_endian = index >= ARRAY_SIZE(steps);
	u32 block = (big_endian ? xid : bswap_32(xid)) >> BLOCK_BITS;

	return (u16)(block + steps[index % ARRAY_SIZE(steps)]) | (big_endian ? BIG_ENDIAN_KEY : 0);
}

void transport_set_xid(struct nfs *nfs, struct transport *transport, u32 xid)
{
	bool big_endian = transport->has_xid &&
			  llabs((s32)(xid - transport->last_xid)) < (s64)BIT(BLOCK_BITS);
	u64 key = series_key(xid, big_endian ? SERIES_KEYS / 2 : 0);

	if (!transport->has_xid || (xid != transport->last_xid && key != transport->by_series.key[1]))
		table_add(&nfs->client.transports_by_series, &transport->by_series,
			  transport->host, key);
	transport->last_xid = xid;
	transport->has_xid = true;
	transport->losses = nfs->hosts[transport->host].losses;
}

struct transport *transport_of_series(struct nfs *nfs, unsigned int host, u32 xid, u32 client)
{
	struct transport *transport, *found = NULL;

	transport_for_each_near(transport, nfs, host, xid) {
		if (!transport_has_series(transport, xid))
			continue;
		if (transport_serves(transport, client))
			return transport;
		found = transport;
	}
	return found;
}

bool transport_serves(const struct transport *transport, u32 client)
{
	for (unsigned int i = 0; i < transport->client_count && i < TRANSPORT_CLIENTS; i++)
		if (transport->clients[i] == client)
			return true;
	return false;
}

void transport_set_client(struct nfs *nfs, struct transport *transport, u32 client)
{
	if (transport_serves(transport, client))
		return;
	transport->clients[transport->client_count++ % TRANSPORT_CLIENTS] = client;
	transport_set_alias(nfs, transport, ALIAS_RPC_CLIENT, client + 1ULL);
}

void transport_set_alias(struct nfs *nfs, struct transport *transport, enum transport_alias kind,
			 u64 value)
{
	struct table *aliases = &nfs->client.aliases;
	u64 scope = key_pair(transport->host, kind);
	struct alias *alias;

	if (!value)
		return;
	alias = table_get(aliases, scope, value);
	if (!alias)
		alias = table_new_evicting(aliases, sizeof(*alias), ALIASES_MAX, scope, value);
	alias->transport = transport;
}

struct transport *transport_of_alias(struct nfs *nfs, unsigned int host, enum transport_alias kind,
				     u64 value)
{
	struct alias *alias = table_get(&nfs->client.aliases, key_pair(host, kind), value);

	return alias && !alias->transport->destroyed ? alias->transport : NULL;
}

void transport_set_name(struct nfs *nfs, struct transport *transport, u64 name)
{
	struct transport *before;

	if (!name || name == transport->name)
		return;
	/* Two that connected together may have been taken for each other. */
	before = transport_of_alias(nfs, transport->host, ALIAS_NAME, name);
	if (before && before->name == name)
		before->name = 0;
	transport->name = name;
	transport_set_alias(nfs, transport, ALIAS_NAME, name);
}

struct transport *transport_named(struct nfs *nfs, const struct event *event)
{
	u64 name = event_transport_name(event);
	struct transport *transport;

	transport = name ? transport_of_alias(nfs, event->host, ALIAS_NAME, name) : NULL;
	return transport && transport->name == name ? transport : NULL;
}

/* Those that are known to go to @peer, and then those whose peer is unknown. */
struct transport *transport_next_to(struct nfs *nfs, unsigned int host, const struct address *peer,
				    const struct transport *after)
{
	const struct table *index = &nfs->client.transports_by_peer;
	struct entry *entry = after ? table_find_next(&after->by_peer) :
			      table_find(index, key_pair(host, peer->port), (uintptr_t)peer->host);

	if (!entry && peer->host && (!after || after->by_peer.key[1]))
		entry = table_find(index, key_pair(host, 0), 0);
	for (; entry; entry = table_find_next(entry)) {
		struct transport *transport = container_of(entry, struct transport, by_peer);
		const struct address *server = &transport->connection->server;

		/* The server's events may have told its peer since. */
		if (!server->host || same_address(server, peer))
			return transport;
	}
	return NULL;
}

void transports_forget_load(struct nfs *nfs, unsigned int host)
{
	struct transport *transport;

	DL_FOREACH(nfs->transports, transport) {
		if (transport->host != host)
			continue;
		transport->in_flight = 0;
		transport->load_epoch++;
	}
}

void transports_free(struct nfs *nfs)
{
	struct transport *transport;

	while ((transport = nfs->transports)) {
		nfs->transports = transport->next;
		transport_destroy(nfs, transport);
		table_remove(&nfs->client.transports_by_series, &transport->by_series);
		free(transport);
	}
	table_delete_all(&nfs->client.aliases);
	table_delete_all(&nfs->client.probed);
}
