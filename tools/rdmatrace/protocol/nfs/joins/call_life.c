// SPDX-License-Identifier: GPL-2.0
/*
 * Ends the server's calls, and hands out those that no client's RPC claims.
 *
 * A call that has ended waits in "done" for its RPC. If none comes, it is a request of its
 * own, unless its reply was never acknowledged: then it waits in "unacknowledged", as the
 * client may send it again.
 *
 * Example: the reply to xid 7 is flushed at 5 s, and xid 7 arrives again at 20 s on the
 * same client's next connection. That is one request, begun before 5 s and resent once.
 */
#include "protocol/nfs/joins/server.h"

/* Past this many, a list keeps only the calls that are known to be needed. */
#define SPARE_MAX		2048
#define SWEEP_STEPS		256
/* The client's half may begin, in the trace, only with the reply. */
#define DONE_WAIT_NS		NSEC_PER_SEC
/* A reply that was lost brings the call back after a reconnect. */
#define UNACKNOWLEDGED_WAIT_NS	(180 * NSEC_PER_SEC)
/* A message that no thread has taken for this long counts as a request, though it has no xid. */
#define UNDECODED_WAIT_NS	NSEC_PER_SEC
/* The first calls of any trace may have arrived before it began. */
#define UNSEEN_ARRIVALS_MIN	3
#define UNSEEN_ARRIVALS_MAX	SPARE_MAX

void call_prove_rdma(struct nfs *nfs, struct call *call)
{
	if (call->rdma)
		return;
	call->rdma = true;
	table_add(&nfs->server.calls_by_xid, &call->by_xid, 0, call->xid);
	table_add(&nfs->server.calls_by_cq, &call->by_cq, call->host, call->receive_cq);
	join_call(nfs, call);
}

/* With no client in the trace, a resent call shows as the same xid after a reconnect. */
static void absorb_earlier_attempt(struct nfs *nfs, struct call *call)
{
	struct call *earlier;

	table_for_each_equal(earlier, &nfs->server.calls_by_xid, by_xid, 0, call->xid) {
		if (earlier->link != call->link || earlier->generation >= call->generation ||
		    earlier->rpc || earlier->counted)
			continue;
		call->earlier_attempts = earlier->earlier_attempts + 1;
		call->earlier_executions = call_executions(earlier);
		call->first_arrived_ns = min_known(earlier->first_arrived_ns, earlier->arrived_ns);
		call->salt = earlier->salt;
		request_events_move(&call->events, &earlier->events);
		call_discount(nfs, earlier);
		return;
	}
}

void call_end(struct nfs *nfs, struct call *call, s64 time_ns)
{
	struct link *link = call_link(nfs, call);

	call->ended_ns = time_ns;
	link_set_cqs(nfs, link, call->receive_cq, call->send_cq);
	table_remove(&nfs->server.calls_by_cq, &call->by_cq);
	if (call->rpc) {
		link_join_call(call);
		pending_remove(&call->pending);
		return;
	}
	if (!call->counted)
		absorb_earlier_attempt(nfs, call);
	pending_move(&call->pending, &nfs->server.done, call->ended_ns);
}

static void report_unseen_arrivals(struct nfs *nfs, const struct server_host *host)
{
	struct signal_origin at = link_origin(nfs, NULL, UNKNOWN);

	if (host->has_decodes)
		signal_printf(&at, SIGNAL_BLIND_SPOT, CAUSE_MISSING_EVENTS,
			      "no svcrdma_wc_recv or svcrdma_wc_receive goes with the server's calls, so this is unknown: their wait for a thread");
	else
		signal_printf(&at, SIGNAL_BLIND_SPOT, CAUSE_MISSING_EVENTS,
			      "the server has no svcrdma events, so this is unknown: the wait for a thread, RDMA Reads, and failed work requests");
}

static void retire(struct nfs *nfs, struct call *call)
{
	struct server_host *host = server_host(nfs, call->host);

	if (!call->counted) {
		nfs_emit(nfs, NULL, call, true);
		if (!host->has_arrivals && known(call->decoded_ns) &&
		    ++host->unseen_arrivals == UNSEEN_ARRIVALS_MAX)
			report_unseen_arrivals(nfs, host);
	}
	call_free(nfs, call);
}

/* Ends a call whose connection ended during its RDMA Read, with no event for that Read. */
static bool end_if_stranded(struct nfs *nfs, struct call *call, s64 until_ns)
{
	if (!known(call->stranded_ns) || call->stranded_ns > until_ns ||
	    known(call->processed_ns) || call->rpc || call_missed_events(nfs, call))
		return false;
	call->dropped = true;
	call_end(nfs, call, call->stranded_ns);
	return true;
}

/* Calls whose end was lost would pile up. This looks at a few each time, in turn. */
static void sweep_active(struct nfs *nfs, s64 settled_ns)
{
	struct pending_list *active = &nfs->server.active;

	for (unsigned int i = 0; i < SWEEP_STEPS && active->count > 4 * SPARE_MAX; i++) {
		struct call *call = pending_oldest(active, struct call, pending);

		if (call_missed_events(nfs, call) && !call->thread && !call->rpc)
			call_free(nfs, call);
		else if (!end_if_stranded(nfs, call, settled_ns - DONE_WAIT_NS))
			pending_move(&call->pending, active, call->pending.since_ns);
	}
}

void calls_settle(struct nfs *nfs, s64 settled_ns)
{
	struct pending_list *done = &nfs->server.done, *unacked = &nfs->server.unacknowledged;
	struct call *call;

	links_settle(nfs, settled_ns);
	sweep_active(nfs, settled_ns);
	while ((call = pending_due(done, settled_ns - (done->count > SPARE_MAX ? 0 : DONE_WAIT_NS),
				   IN_FLIGHT_MAX, struct call, pending))) {
		bool may_return = call->dropped ||
				  (!call->acknowledged && server_host(nfs, call->host)->has_acks);

		if (may_return && !call->counted)
			pending_move(&call->pending, unacked, call->ended_ns);
		else
			retire(nfs, call);
	}
	while ((call = pending_due(unacked, settled_ns - UNACKNOWLEDGED_WAIT_NS, SPARE_MAX,
				   struct call, pending))) {
		/* Unless its completion is among the lost events, it may still be resent. */
		if (call->ended_ns > settled_ns - UNACKNOWLEDGED_WAIT_NS &&
		    !call_missed_events(nfs, call)) {
			if (unacked->count <= IN_FLIGHT_MAX)
				break;
			session_over_limit(nfs->session, "replies that a server could not deliver",
					   IN_FLIGHT_MAX);
		}
		retire(nfs, call);
	}
}

void calls_finish(struct nfs *nfs)
{
	struct call *call;

	links_settle(nfs, INT64_MAX);
	pending_for_each(call, &nfs->server.active, pending)
		end_if_stranded(nfs, call, INT64_MAX);
	calls_settle(nfs, INT64_MAX);
	for (unsigned int i = 0; i < session_host_count(nfs->session); i++) {
		const struct server_host *host = server_host(nfs, i);

		if (!host->has_arrivals && host->unseen_arrivals < UNSEEN_ARRIVALS_MAX &&
		    host->unseen_arrivals >= (host->has_decodes ? UNSEEN_ARRIVALS_MIN : 1))
			report_unseen_arrivals(nfs, host);
	}
}

static void emit_undecoded(struct nfs *nfs, const struct server_wc *receive)
{
	unsigned int host = receive->entry.key[0];
	s64 end_ns = session_host_end_ns(nfs->session, host);
	u32 cq = receive->entry.key[1] >> 32;
	struct link *link;
	struct call call;

	if (!known(end_ns) || end_ns - receive->time_ns < UNDECODED_WAIT_NS || cq == NO_CQ ||
	    receive_is_abandoned(nfs, receive) ||
	    (server_host(nfs, host)->reuses_receives && !server_host(nfs, host)->has_decodes))
		return;
	link = link_of_cq(nfs, host, cq, end_ns);
	/* A client that is recorded has the same request as an RPC. */
	if (!link && !table_count(&nfs->rpcs_by_xid)) {
		link = link_new(nfs, host);
		link_set_cqs(nfs, link, cq, NO_CQ);
	}
	if (!link || link->transport || known(link->ended_ns) ||
	    link->last_arrived_ns > receive->time_ns)
		return;
	call_init(&call, host);
	call.link = link;
	call.arrived_ns = receive->time_ns;
	call.salt = receive->time_ns + receive->entry.key[1];
	nfs_emit(nfs, NULL, &call, false);
}

void calls_each_pending(struct nfs *nfs)
{
	const struct server_wc *receive;
	struct call *call;

	pending_for_each(call, &nfs->server.active, pending)
		if (!call->rpc && !call->counted && call_is_pending(nfs, call))
			nfs_emit(nfs, NULL, call, false);
	table_for_each(receive, &nfs->server.completions, entry)
		emit_undecoded(nfs, receive);
}
