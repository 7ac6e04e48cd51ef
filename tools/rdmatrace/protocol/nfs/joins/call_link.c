// SPDX-License-Identifier: GPL-2.0
/* Finds the link that a call came on, and tells a reconnect from a new client. */
#include "protocol/nfs/joins/server.h"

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
	u64 key = link_cq_key(by_send ? call->send_cq : call->receive_cq, by_send);
	struct entry *entry = table_find(&nfs->server.links_by_cq, call->host, key);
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

	link_reopen(nfs, link);
	link->endpoints = fresh->endpoints;
	link->accepted_ns = fresh->accepted_ns;
	link->session_id = fresh->session_id;
	link->credits = fresh->credits;
	link_set_cqs(nfs, link, fresh->receive_cq, fresh->send_cq);
	link_forget_cqs(nfs, fresh);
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
