// SPDX-License-Identifier: GPL-2.0
/*
 * Completions that wait for a thread: the server's backlog.
 *
 * A Receive is known by its CQ and completion id. Both are numbered per adapter,
 * so several can wait under one key. Each connection is served in order, so a call
 * takes the oldest that is no older than the previous call of its connection:
 *
 *	Receives with cid 7 came at 1.0 s and at 1.9 s
 *	B decodes cid 7, and its previous call came at 1.8 s	takes 1.9 s
 *	A decodes cid 7, and its previous call came at 0.9 s	takes 1.0 s
 *
 * In Linux 5.4 no id ties a completion to its call. All of a host's Receives
 * then share one key, and its RDMA Reads another, and are taken in order.
 */
#include "protocol/nfs/stores/server.h"

/* More under one key than a host has adapters means that their decodes are missing. */
#define ADAPTERS_MAX	16
/* A decode this soon after a Receive is by the thread that it woke. */
#define WAKE_UP_NS	NSEC_PER_MSEC

void cq_closes(struct nfs *nfs, unsigned int host, u32 cq, s64 time_ns)
{
	struct table *table = &nfs->server.closed_cqs;
	struct server_wc *last = table_get(table, host, cq);

	if (!last)
		last = table_new_evicting(table, sizeof(*last), CONNECTIONS_MAX, host, cq);
	last->time_ns = time_ns;
}

static s64 closed_at(const struct nfs *nfs, unsigned int host, u32 cq)
{
	const struct server_wc *last = table_get(&nfs->server.closed_cqs, host, cq);

	return last ? last->time_ns : UNKNOWN;
}

bool receive_is_abandoned(const struct nfs *nfs, const struct server_wc *receive)
{
	const u64 *key = receive->entry.key;

	return receive->time_ns <= closed_at(nfs, key[0], key[1] >> 32);
}

void completion_note(struct nfs *nfs, const struct event *event, u64 key)
{
	struct table *table = &nfs->server.completions;
	struct server_host *host = server_host(nfs, event->host);
	struct server_wc *completion;
	unsigned int equal = 0;

	if (event_has(event, F_CQ))
		table_for_each_equal(completion, table, entry, event->host, key)
			equal++;
	host->reuses_receives |= equal > 0;
	if (equal >= ADAPTERS_MAX)
		table_delete(table, table_get(table, event->host, key));
	else if (table_count(table) >= IN_FLIGHT_MAX && host->has_decodes &&
		 !receive_is_abandoned(nfs, container_of(table->oldest, struct server_wc, entry)))
		session_over_limit(nfs->session, "calls waiting for a server's thread",
				   IN_FLIGHT_MAX);
	completion = table_new_evicting(table, sizeof(*completion), IN_FLIGHT_MAX, event->host,
					key);
	completion->time_ns = event->time;
}

static s64 take(struct nfs *nfs, struct server_wc *completion)
{
	s64 time_ns = completion ? completion->time_ns : UNKNOWN;

	table_delete(&nfs->server.completions, completion);
	return time_ns;
}

s64 completion_take(struct nfs *nfs, unsigned int host, u64 key, s64 not_before_ns)
{
	struct server_wc *completion;

	table_for_each_equal(completion, &nfs->server.completions, entry, host, key)
		if (completion->time_ns >= not_before_ns || !table_find_next(&completion->entry))
			break;
	return take(nfs, completion);
}

/* The Receive that @event decodes cannot have come before this. */
static s64 served_until(struct nfs *nfs, const struct event *event)
{
	u64 key = link_cq_key(event_cq(event), false);
	struct link *link;

	table_for_each_equal(link, &nfs->server.links_by_cq, by_receive_cq, event->host, key)
		if (link_in_series(link, event_number(event, F_XID)) && !known(link->ended_ns))
			return link->last_arrived_ns;
	return closed_at(nfs, event->host, event_cq(event));
}

s64 receive_take(struct nfs *nfs, const struct event *event)
{
	u64 key = event_has(event, F_CQ) ? event_cid(event) : ANY_RECEIVE;
	const struct table *table = &nfs->server.completions;
	struct server_wc *oldest = table_get(table, event->host, key), *newest;
	s64 not_before_ns;

	if (!oldest || key == ANY_RECEIVE || !table_find_next(&oldest->entry))
		return take(nfs, oldest);
	newest = owner_of(table_find_newest(table, event->host, key), struct server_wc, entry);
	not_before_ns = served_until(nfs, event);
	if (newest->time_ns >= event->time - WAKE_UP_NS)
		not_before_ns = max64(not_before_ns, event->time - WAKE_UP_NS);
	return completion_take(nfs, event->host, key, not_before_ns);
}

void receives_forget(struct nfs *nfs, unsigned int host)
{
	struct server_wc *completion;

	table_for_each(completion, &nfs->server.completions, entry)
		if (completion->entry.key[0] == host)
			table_delete(&nfs->server.completions, completion);
}
