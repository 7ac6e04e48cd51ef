// SPDX-License-Identifier: GPL-2.0
/*
 * Tells which of the client's transports an event means.
 *
 * No one field does. All transports to a server print the same address, CQ ids
 * repeat between devices and change with each connect, and old kernels print
 * none. But each transport counts its xids up from a random start, so a Send
 * is matched by CQ id, xid series and RPC client together:
 *
 *	cq.id=1 xid 0x0010a251 client 3		a new transport, A
 *	cq.id=1 xid 0x0000a258 client 3		another series: B, on a second adapter
 *	cq.id=5 xid 0x0110a251 client 3		A's series: A, if it had disconnected
 *
 * Where the kernel names a transport, the name overrules these.
 */
#include "protocol/nfs/joins/client.h"
#include "protocol/nfs/stores/probed.h"

/* The flushes of a disconnect are over within this. */
#define DRAIN_NS	NSEC_PER_SEC

/* Why a Send may be a transport's, from the weakest reason to the strongest. */
enum send_fit {
	SEND_FIT_NONE,
	SEND_FIT_RECONNECTED,	/* by a connect that the trace does not show */
	SEND_FIT_UNUSED,
	SEND_FIT_SERIES,
	SEND_FIT_RECEIVE_CQ,
	SEND_FIT_RECEIVE_CQ_AND_SERIES,
	SEND_FIT_CQ,
	SEND_FIT_CQ_AND_SERIES,
	SEND_FIT_NAME,
};

struct send_match {
	const struct rpc *rpc;
	u32 cq;
	u32 losses;
	struct transport *best;
	enum send_fit fit;
};

static enum send_fit send_fit(const struct transport *transport, const struct send_match *send)
{
	const struct rpc *rpc = send->rpc;
	bool series = rpc->has_xid && transport_has_series(transport, rpc->xid);
	bool related = series || !transport->has_xid || transport_serves(transport, rpc->client);
	bool has_cq = transport->send_cq != NO_CQ &&
		      (transport->send_cq != UNNUMBERED_CQ || send->cq == UNNUMBERED_CQ);

	if (transport->destroyed ||
	    (!rpc->attempts && !transport_may_be(transport, rpc->transport_name)))
		return SEND_FIT_NONE;
	if (rpc->transport_name && rpc->transport_name == transport->name &&
	    (transport->send_cq == send->cq || !has_cq || !transport->connected))
		return SEND_FIT_NAME;
	if (rpc->session_id && transport->session_id == rpc->session_id)
		return SEND_FIT_NAME;
	if (rpc->session_id && transport->session_id && transport->connected)
		return series ? SEND_FIT_RECONNECTED : SEND_FIT_NONE;
	if (transport->send_cq == send->cq) {
		if (series)
			return SEND_FIT_CQ_AND_SERIES;
		/* A series cannot jump, unless its steps are among lost events. */
		if (rpc->has_xid && transport->has_xid && transport->losses == send->losses)
			return SEND_FIT_NONE;
		return related ? SEND_FIT_CQ : SEND_FIT_NONE;
	}
	if (has_cq)
		return transport == rpc->transport || (series && !transport->connected) ?
		       SEND_FIT_RECONNECTED : SEND_FIT_NONE;
	/* The Send CQ is made just before the Receive CQ. */
	if (send->cq != UNNUMBERED_CQ && transport->receive_cq == send->cq + 1 && related)
		return series ? SEND_FIT_RECEIVE_CQ_AND_SERIES : SEND_FIT_RECEIVE_CQ;
	if (series)
		return SEND_FIT_SERIES;
	return transport->connected && !transport->has_xid ? SEND_FIT_UNUSED : SEND_FIT_NONE;
}

/* True once no other can fit better. Among equals, the one that appeared first wins. */
static bool consider(struct send_match *send, struct transport *transport)
{
	enum send_fit fit = transport ? send_fit(transport, send) : SEND_FIT_NONE;

	if (fit > send->fit || (fit && fit == send->fit &&
				transport->connection->number < send->best->connection->number)) {
		send->best = transport;
		send->fit = fit;
	}
	return send->fit >= (send->rpc->session_id || send->rpc->transport_name ?
			     SEND_FIT_NAME : SEND_FIT_CQ_AND_SERIES);
}

static bool consider_cq(struct nfs *nfs, struct send_match *send, u32 cq)
{
	const struct table *table = &nfs->client.transports_by_send_cq;
	struct entry *entry = table_find_newest(table, send->rpc->host, cq);

	for (int left = CQ_SHARERS; entry && left--; entry = table_find_previous(entry))
		if (consider(send, container_of(entry, struct transport, by_send_cq)))
			return true;
	return false;
}

/* @cq is NO_CQ or UNNUMBERED_CQ, which any number of transports can have. */
static bool consider_without_id(struct nfs *nfs, struct send_match *send, u32 cq)
{
	struct transport *transport;

	table_for_each_equal(transport, &nfs->client.transports_by_send_cq, by_send_cq,
			     send->rpc->host, cq)
		if (consider(send, transport))
			return true;
	return false;
}

static bool consider_series(struct nfs *nfs, struct send_match *send)
{
	struct transport *transport;

	if (!send->rpc->has_xid)
		return false;
	transport_for_each_near(transport, nfs, send->rpc->host, send->rpc->xid)
		if (consider(send, transport))
			return true;
	return false;
}

static struct transport *transport_of_send(struct nfs *nfs, const struct rpc *rpc, u32 cq,
					   u64 buffer)
{
	struct send_match send = { rpc, cq, nfs->hosts[rpc->host].losses };
	struct transport *owner;

	if (buffer && !rpc->has_xid) {
		owner = transport_of_alias(nfs, rpc->host, ALIAS_BUFFER, buffer);
		if (owner)
			return owner;
	}
	if ((cq != UNNUMBERED_CQ && consider_cq(nfs, &send, cq)) || consider_series(nfs, &send) ||
	    consider_without_id(nfs, &send, UNNUMBERED_CQ) || consider(&send, rpc->transport))
		return send.best;
	if (send.fit < SEND_FIT_CQ)
		consider_without_id(nfs, &send, NO_CQ);
	return send.best;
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
	u64 buffer = event_number(event, F_BUFFER);
	u32 cq = client_cq(event);
	struct transport *transport = transport_of_send(nfs, rpc, cq, buffer);

	if (!transport)
		transport = transport_new(nfs, rpc->host, NULL);
	else if (!transport->connected && (transport->send_cq != cq || cq == UNNUMBERED_CQ))
		transport_connected(nfs, transport, event->time);
	if (transport->send_cq != cq) {
		transport->server_cq = NO_CQ;
		transport->first_send_ns = event->time;
		transport_set_send_cq(nfs, transport, cq);
	}
	if (rpc->session_id)
		transport->session_id = rpc->session_id;
	if (!transport->name)
		transport_set_name(nfs, transport, rpc->transport_name);
	transport_set_alias(nfs, transport, ALIAS_BUFFER, buffer);

	rpc_unload(rpc, UNKNOWN);
	rpc_assign(nfs, rpc, transport);
	if (nfs->client.probed.count && !known(transport->connection->qp_number))
		probed_recall(nfs, transport);
	note_credit_wait(transport, rpc, event->time);
	if (!rpc->attempts)
		rpc->connected_ns = transport->connected_ns;
	rpc_load(rpc);
	rebinding_note_send(nfs, rpc, event->time);
}

void transport_of_reply(struct nfs *nfs, struct rpc *rpc, u32 receive_cq)
{
	struct transport *transport = rpc_guess_transport(nfs, rpc);

	if (!transport) {
		transport = transport_of_cq(nfs, rpc->host, receive_cq);
		if (transport && transport->has_xid &&
		    (transport->losses == nfs->hosts[rpc->host].losses ||
		     !transport_serves(transport, rpc->client)))
			transport = NULL;
	}
	rpc_assign(nfs, rpc, transport ? transport : transport_new(nfs, rpc->host, NULL));
}

struct cq_match {
	const struct failed_wr *completion;	/* may be NULL */
	struct transport *best;
	int fit;
	bool tied;
};

static void consider_completion(struct cq_match *match, struct transport *transport)
{
	int fit = 1 + (transport->in_flight > 0) + 2 * transport->connected +
		  4 * (transport->flushed || transport->closing || transport->maybe_closed.set) +
		  8 * (match->completion && rpc_of_completion(transport, match->completion));

	if (fit < match->fit || transport == match->best)
		return;
	match->tied = match->best && fit == match->fit;
	if (!match->tied || transport->connection->number < match->best->connection->number)
		match->best = transport;
	match->fit = fit;
}

static void match_cq(struct nfs *nfs, struct cq_match *match, unsigned int host, u32 cq)
{
	struct client_store *store = &nfs->client;
	struct transport *transport;

	table_for_each_equal(transport, &store->transports_by_send_cq, by_send_cq, host, cq)
		consider_completion(match, transport);
	if (cq == UNNUMBERED_CQ)
		return;
	table_for_each_equal(transport, &store->transports_by_receive_cq, by_receive_cq, host, cq)
		consider_completion(match, transport);
	table_for_each_equal(transport, &store->transports_by_send_cq, by_send_cq, host, cq - 1)
		if (transport->receive_cq == NO_CQ && cq)
			consider_completion(match, transport);
}

struct transport *transport_of_cq(struct nfs *nfs, unsigned int host, u32 cq)
{
	struct cq_match match = {};

	if (cq != NO_CQ)
		match_cq(nfs, &match, host, cq);
	return match.best;
}

struct transport *transport_of_completion(struct nfs *nfs, unsigned int host,
					  const struct failed_wr *completion, bool *unsure)
{
	const struct client_host *state = client_host(nfs, host);
	struct cq_match match = { completion->status == WC_FLUSHED ? NULL : completion };

	*unsure = false;
	if (completion->cq == UNNUMBERED_CQ) {
		match.best = transport_of_alias(nfs, host, ALIAS_BUFFER, completion->id);
		if (match.best)
			return match.best;
		if (completion->status == WC_FLUSHED && state->draining &&
		    completion->time_ns - state->draining_ns < DRAIN_NS)
			return state->draining->destroyed ? NULL : state->draining;
	}
	match_cq(nfs, &match, host, completion->cq);
	*unsure = match.tied;
	return match.best;
}

struct transport *transport_to_connect(struct nfs *nfs, const struct event *event,
				       const struct address *peer, bool started)
{
	struct transport *transport, *best = transport_named(nfs, event);
	u64 name = event_transport_name(event);
	int best_fit = best ? INT32_MAX : 0;

	transport_for_each_to(transport, nfs, event->host, peer) {
		int fit = 1 + (transport->connection->state == CONNECTION_LOST) +
			  2 * (transport->connecting == started);

		if (!transport->connected && transport_may_be(transport, name) && fit > best_fit) {
			best = transport;
			best_fit = fit;
		}
	}
	if (!best)
		best = transport_new(nfs, event->host, peer);
	best->connected = false;
	transport_set_peer(nfs, best, peer);
	transport_set_name(nfs, best, name);
	return best;
}

struct transport *transport_connecting_to(struct nfs *nfs, unsigned int host,
					  const struct address *peer, bool without_cq)
{
	struct transport *transport;

	transport_for_each_to(transport, nfs, host, peer)
		if (transport->connecting && (!without_cq || transport->receive_cq == NO_CQ))
			break;
	return transport;
}

bool transport_shows_trouble(const struct transport *transport)
{
	return transport->flushed || transport->closing || transport->reply_overdue ||
	       transport->connection->state == CONNECTION_LOST;
}

unsigned int transport_to_close(struct nfs *nfs, const struct event *event,
				const struct address *peer, struct transport **found)
{
	struct transport *transport;
	unsigned int count = 0;

	*found = transport_named(nfs, event);
	if (*found)
		return 1;
	transport_for_each_to(transport, nfs, event->host, peer) {
		if (!transport->connected ||
		    !transport_may_be(transport, event_transport_name(event)))
			continue;
		*found = transport;
		if (transport_shows_trouble(transport))
			return 1;
		count++;
	}
	return count;
}
