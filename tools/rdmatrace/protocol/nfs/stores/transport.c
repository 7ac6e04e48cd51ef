// SPDX-License-Identifier: GPL-2.0
/*
 * Tells the client's transports apart. All that go to one server print the
 * same address, and those on different devices can have the same CQ ids, so
 * this goes by CQ id, xid series and RPC client together.
 */
#include <stdlib.h>

#include "protocol/nfs/stores/client.h"

#define TRANSPORTS_MAX	512

static struct transport *transport_to_reuse(struct nfs *nfs)
{
	struct transport *transport;
	int count;

	DL_COUNT(nfs->transports, transport, count);
	if (count < TRANSPORTS_MAX)
		return NULL;
	DL_FOREACH(nfs->transports, transport)
		if (!transport->connected)
			return transport;
	return nfs->transports;
}

struct transport *transport_new(struct nfs *nfs, unsigned int host, const struct address *peer)
{
	struct transport *transport = transport_to_reuse(nfs);

	if (!transport) {
		transport = xzalloc(sizeof(*transport));
		transport->connection = session_new_connection(nfs->session, PROTOCOL_NFS, host,
							       SIDE_CLIENT);
		DL_APPEND(nfs->transports, transport);
	}
	*transport = (struct transport){
		.prev = transport->prev,
		.next = transport->next,
		.connection = transport->connection,
		.host = host,
		.send_cq = NO_CQ,
		.receive_cq = NO_CQ,
		.server_cq = NO_CQ,
		.full_ns = UNKNOWN,
		.inline_receive = UNKNOWN,
		.reject_reason = UNKNOWN,
		.connected = true,
	};
	if (peer)
		transport->connection->server = *peer;
	return transport;
}

void transport_signal(struct nfs *nfs, struct transport *transport, const struct event *event,
		      enum signal_kind kind, const char *detail)
{
	nfs_signal(nfs, event, transport->connection, SIDE_CLIENT, (struct signal){ .kind = kind },
		   "%s", detail);
}

void transport_connected(struct nfs *nfs, struct transport *transport, const struct event *event)
{
	transport->connected = true;
	transport->connecting = false;
	transport->closing = false;
	transport->flushed = false;
	transport->reply_overdue = false;
	transport->session_id = 0;
	transport->server_failed_first = false;
	transport->maybe_closed.set = false;
	transport->send_cq = NO_CQ;
	transport_signal(nfs, transport, event, SIGNAL_CONNECTED, "");
}

static bool in_series(const struct transport *transport, const struct rpc *rpc)
{
	return transport->has_xid && rpc->has_xid &&
	       known(xid_distance(rpc->xid, transport->last_xid));
}

static bool serves_client(const struct transport *transport, u32 client)
{
	for (unsigned int i = 0; i < transport->client_count && i < TRANSPORT_CLIENTS; i++)
		if (transport->clients[i] == client)
			return true;
	return false;
}

struct transport *transport_guess(struct nfs *nfs, const struct rpc *rpc)
{
	struct transport *transport, *found = NULL;

	DL_FOREACH(nfs->transports, transport) {
		bool serves = serves_client(transport, rpc->client);

		if (transport->host != rpc->host)
			continue;
		if (!(rpc->has_xid ? in_series(transport, rpc) : serves && !transport->destroyed))
			continue;
		if (serves)
			return transport;
		found = transport;
	}
	return found;
}

struct connection *rpc_connection(struct nfs *nfs, const struct rpc *rpc)
{
	struct transport *transport = rpc->transport ? rpc->transport : transport_guess(nfs, rpc);

	return transport ? transport->connection : NULL;
}

void transport_adopt(struct transport *transport, struct rpc *rpc)
{
	rpc->transport = transport;
	if (rpc->has_xid) {
		transport->last_xid = rpc->xid;
		transport->has_xid = true;
	}
	if (!serves_client(transport, rpc->client))
		transport->clients[transport->client_count++ % TRANSPORT_CLIENTS] = rpc->client;
}

/* How sure it is that a Send on @cq is @transport's; 0 if it is not. */
static int send_fit(const struct transport *transport, const struct rpc *rpc, u32 cq)
{
	bool series = in_series(transport, rpc);
	bool related = series || !transport->has_xid || serves_client(transport, rpc->client);

	if (transport->host != rpc->host || transport->destroyed)
		return 0;
	if (rpc->session_id && transport->session_id == rpc->session_id)
		return 8;
	if (rpc->session_id && transport->session_id && transport->connected)
		return series;
	if (transport->send_cq == cq)
		return series ? 7 : related ? 6 : 0;
	if (transport->send_cq != NO_CQ)
		/* A reconnect that the trace does not show. */
		return transport == rpc->transport ||
		       (series && !transport->connected) ? 1 : 0;
	/* The Send CQ is made just before the Receive CQ. */
	if (transport->receive_cq == cq + 1 && related)
		return series ? 5 : 4;
	if (series)
		return 3;
	return transport->connected && !transport->has_xid ? 2 : 0;
}

static void note_credit_wait(const struct transport *transport, struct rpc *rpc, s64 now_ns)
{
	s64 until_ns = min64(transport->full_ns, min_known(rpc->no_mr_ns, now_ns));

	/* It asks for a credit after its session slot, and before its MRs. */
	if (!rpc->attempts && known(rpc->begun_ns) && until_ns > rpc->begun_ns + rpc->slot_wait_ns)
		rpc->credit_wait_ns = until_ns - rpc->begun_ns - rpc->slot_wait_ns;
}

void transport_send(struct nfs *nfs, struct rpc *rpc, const struct event *event)
{
	struct transport *transport, *best = NULL;
	u32 cq = event_number(event, F_CQ);
	struct connection *connection;
	int best_fit = 0;

	DL_FOREACH(nfs->transports, transport) {
		int fit = send_fit(transport, rpc, cq);

		if (fit > best_fit) {
			best = transport;
			best_fit = fit;
		}
	}
	if (!best)
		best = transport_new(nfs, rpc->host, NULL);
	else if (best->send_cq != cq && !best->connected)
		transport_connected(nfs, best, event);
	if (best->send_cq != cq) {
		best->server_cq = NO_CQ;
		best->first_send_ns = event->time;
	}
	best->send_cq = cq;
	if (rpc->session_id)
		best->session_id = rpc->session_id;

	transport_unload(rpc, UNKNOWN);
	transport_adopt(best, rpc);
	note_credit_wait(best, rpc, event->time);
	rpc->in_flight = true;
	rpc->load_epoch = best->load_epoch;
	connection = best->connection;
	connection->in_flight_peak = max64(connection->in_flight_peak,
					   min_known(++best->in_flight, connection->credits));
}

void transport_of_reply(struct nfs *nfs, struct rpc *rpc, u32 receive_cq)
{
	struct transport *transport = transport_guess(nfs, rpc);

	if (!transport) {
		transport = transport_of_cq(nfs, rpc->host, receive_cq);
		if (transport && transport->has_xid && !serves_client(transport, rpc->client))
			transport = NULL;
	}
	transport_adopt(transport ? transport : transport_new(nfs, rpc->host, NULL), rpc);
}

void transport_unload(struct rpc *rpc, s64 time_ns)
{
	struct transport *transport = rpc->transport;
	s64 credits;

	if (!rpc->in_flight)
		return;
	rpc->in_flight = false;
	if (rpc->load_epoch != transport->load_epoch || !transport->in_flight)
		return;
	credits = transport->connection->credits;
	if (known(credits) && transport->in_flight >= credits)
		transport->full_ns = max64(transport->full_ns, time_ns);
	transport->in_flight--;
}

struct transport *transport_of_cq(struct nfs *nfs, unsigned int host, u32 cq)
{
	struct transport *transport, *best = NULL;
	int best_fit = 0;

	if (cq == NO_CQ)
		return NULL;
	DL_FOREACH(nfs->transports, transport) {
		int fit = 1 + (transport->in_flight > 0) + 2 * transport->connected +
			  4 * (transport->flushed || transport->closing ||
			       transport->maybe_closed.set);

		if (transport->host != host || transport->destroyed)
			continue;
		if (transport->send_cq != cq && transport->receive_cq != cq &&
		    (transport->receive_cq != NO_CQ || transport->send_cq + 1 != cq))
			continue;
		if (fit > best_fit) {
			best = transport;
			best_fit = fit;
		}
	}
	return best;
}

bool transport_may_reach(const struct transport *transport, unsigned int host,
			 const struct address *peer)
{
	const struct address *server = &transport->connection->server;

	return transport->host == host && !transport->destroyed &&
	       (!server->host || same_address(server, peer));
}

struct transport *transport_to_connect(struct nfs *nfs, unsigned int host,
				       const struct address *peer, bool started)
{
	struct transport *transport, *best = NULL;
	int best_fit = 0;

	DL_FOREACH(nfs->transports, transport) {
		int fit = 1 + (transport->connection->state == CONNECTION_LOST) +
			  2 * (transport->connecting == started);

		if (transport->connected || !transport_may_reach(transport, host, peer))
			continue;
		if (fit > best_fit) {
			best = transport;
			best_fit = fit;
		}
	}
	if (!best) {
		best = transport_new(nfs, host, peer);
		best->connected = false;
	}
	best->connection->server = *peer;
	return best;
}

struct transport *transport_connecting_to(struct nfs *nfs, unsigned int host,
					  const struct address *peer, bool without_cq)
{
	struct transport *transport;

	DL_FOREACH(nfs->transports, transport)
		if (transport->connecting && transport_may_reach(transport, host, peer) &&
		    (!without_cq || transport->receive_cq == NO_CQ))
			return transport;
	return NULL;
}

void transport_set_endpoints(struct transport *transport, const struct endpoints *endpoints)
{
	struct connection *connection = transport->connection;

	if (endpoints->local.host)
		connection->client = endpoints->local;
	if (endpoints->remote.host)
		connection->server = endpoints->remote;
	if (endpoints->device)
		connection->client_device = endpoints->device;
	if (known(endpoints->qp_number))
		connection->qp_number = endpoints->qp_number;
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
		free(transport);
	}
}
