// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the link that a call came on, and tells a reconnect from a new mount.
 *
 * Stock events give a call's Receive CQ, and its client's address without a port.
 * CQ ids repeat between adapters, so the link must also fit the address and the
 * series of xids. If none has that CQ, it is one of the client's that has no CQ yet,
 * or else a new one. A link whose first xid continues another's series replaces it:
 *
 *	CQ 2, xids 100, 101, 102	link A
 *	CQ 2 is flushed			A has ended
 *	CQ 4, xid 102			A again; the call is resent, so A was lost
 */
#include <stdlib.h>

#include "protocol/nfs/joins/server.h"

/* A client resumes this near to its last xid. Any wider, and a site's links match by chance. */
#define RESUME_WINDOW	4096
/* No client gives up on a connection sooner, unless the server sees it go. */
#define SILENCE_MIN_NS	(500 * NSEC_PER_MSEC)
#define FIT_CERTAIN	3

static bool may_be_from(const struct link *link, const char *client)
{
	return !client || !link->endpoints.remote.host || link->endpoints.remote.host == client;
}

static s64 first_seen(const struct call *call)
{
	return min_known(min_known(call->arrived_ns, call->decoded_ns), call->processed_ns);
}

/* These two return how sure it is that @call came on @link; 0 if it did not. */
static int fit_by_cq(struct nfs *nfs, const struct link *link, const struct call *call)
{
	/* Its CQ ids may since have gone to a new connection. */
	if (known(link->ended_ns) && known(call->arrived_ns) && call->arrived_ns > link->ended_ns)
		return 0;
	if (!may_be_from(link, call->client.host))
		return 0;
	if (!link->has_xid)
		return 2;
	if (link_in_series(link, call->xid))
		return FIT_CERTAIN;
	/* A second series is a second connection, unless a gap in the trace explains the jump. */
	return !link->counts_up || link->losses != nfs->hosts[link->host].losses;
}

static int fit_by_client(const struct link *link, const struct call *call)
{
	unsigned int port = link->endpoints.remote.port;
	bool has_ports = port && call->client.port;

	if (link->host != call->host || (link->receive_cq != NO_CQ && call->receive_cq != NO_CQ))
		return 0;
	if (has_ports)
		return port == call->client.port &&
		       (!known(link->ended_ns) || first_seen(call) <= link->ended_ns) ? FIT_CERTAIN : 0;
	if (known(link->ended_ns))
		return 0;
	return link_in_series(link, call->xid) ? 2 : !link->has_xid && link->receive_cq == NO_CQ;
}

/* Whether @fresh, of which @call is the first, is @link's client connecting again. */
static bool is_replaced(const struct link *link, const struct link *fresh, const struct call *call)
{
	s64 distance = link->has_xid ? xid_distance(call->xid, link->last_xid) : UNKNOWN;

	if (link == fresh || link->host != fresh->host || !known(distance) ||
	    llabs(distance) > RESUME_WINDOW)
		return false;
	if (known(link->ended_ns))
		return true;
	/* VAST's driver has one series for all the connections of a mount. */
	return known(fresh->accepted_ns) && link->last_arrived_ns < fresh->accepted_ns &&
	       (distance <= 0 || link->last_arrived_ns < fresh->accepted_ns - SILENCE_MIN_NS);
}

static struct link *find_by_cq(struct nfs *nfs, const struct call *call)
{
	bool by_send = call->receive_cq == NO_CQ;
	u64 key = link_cq_key(by_send ? call->send_cq : call->receive_cq, by_send);
	struct entry *entry = table_find_newest(&nfs->server.links_by_cq, call->host, key);
	struct link *best = NULL;
	int best_fit = 0;

	for (int left = CQ_SHARERS; entry && left-- && best_fit < FIT_CERTAIN;
	     entry = table_find_previous(entry)) {
		int fit = fit_by_cq(nfs, as_link(entry), call);

		if (fit && fit >= best_fit) {
			best = as_link(entry);
			best_fit = fit;
		}
	}
	return best;
}

static struct link *find_by_client(struct nfs *nfs, const struct call *call)
{
	struct link *link, *best = NULL;
	int best_fit = 0;

	if (call->receive_cq != NO_CQ && nfs->server.links_with_cq == nfs->server.links.count)
		return NULL;
	for_each_candidate_link(link, nfs, call->client.host) {
		int fit = fit_by_client(link, call);

		if (fit > best_fit ||
		    (best && fit == best_fit && link->accepted_ns < best->accepted_ns)) {
			best = link;
			best_fit = fit;
		}
	}
	return best;
}

/* @link takes over @fresh's connection, and @fresh is put away. */
static struct link *reconnect(struct nfs *nfs, struct link *link, struct link *fresh,
			      const struct call *call)
{
	s64 accepted_ns = known(fresh->accepted_ns) ? fresh->accepted_ns :
			  max64(first_seen(call), call->decoded_ns);
	bool resent = xid_distance(call->xid, link->last_xid) <= 0;

	if (!known(link->ended_ns) || (resent && !link->lost))
		link_end(nfs, link, min_known(link->ended_ns, accepted_ns), true);
	if (link->own_connection && !link->transport)
		signal_plain(&(struct signal_origin){ nfs->session, link->own_connection,
						      SIDE_SERVER, accepted_ns },
			     SIGNAL_CONNECTED, NULL);
	link_take_over(nfs, link, fresh);
	return link;
}

static struct link *find_link(struct nfs *nfs, const struct call *call)
{
	struct link *found = find_by_cq(nfs, call) ?: find_by_client(nfs, call) ?:
			     link_new(nfs, call->host);
	const char *client = call->client.host ?: found->endpoints.remote.host;
	struct link *link;

	if (!found->has_xid && (nfs->server.has_ended_links || known(found->accepted_ns)))
		for_each_candidate_link(link, nfs, client)
			if (is_replaced(link, found, call))
				return reconnect(nfs, link, found, call);
	return found;
}

static void note_xid(struct link *link, u32 xid)
{
	s64 distance = link->has_xid ? xid_distance(xid, link->last_xid) : UNKNOWN;

	/* Two connections with equal ids may take turns from the start. */
	link->counts_up |= known(distance) ||
			   (link->has_xid && known(xid_distance(xid, link->first_xid)));
	if (!link->has_xid)
		link->first_xid = xid;
	if (!known(distance) || distance > 0)
		link->last_xid = xid;
	link->has_xid = true;
}

struct link *call_link(struct nfs *nfs, struct call *call)
{
	struct link *link = call->link;

	if (link)
		return link;
	link = find_link(nfs, call);
	link_set_cqs(nfs, link, call->receive_cq, call->send_cq);
	if (!link->endpoints.remote.host && call->client.host)
		link_set_client(nfs, link, &call->client);
	note_xid(link, call->xid);
	link->last_arrived_ns = max64(link->last_arrived_ns, first_seen(call));
	link->losses = nfs->hosts[link->host].losses;
	call->link = link;
	call->generation = link->generation;
	/* Now, since a link that loses its only call must not pass for a connection of its own. */
	link_join_call(call);
	return link;
}
