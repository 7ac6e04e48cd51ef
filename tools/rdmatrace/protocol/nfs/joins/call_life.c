// SPDX-License-Identifier: GPL-2.0
/* Ends the server's calls, and hands out those that no client's RPC claims. */
#include "protocol/nfs/joins/server.h"

/* The client's half may begin, in the trace, only with the reply. */
#define DONE_MAX		2048
#define DONE_WAIT_NS		NSEC_PER_SEC
/* A reply that was lost brings the call back after a reconnect. */
#define UNACKNOWLEDGED_MAX	2048
#define UNACKNOWLEDGED_WAIT_NS	(180 * NSEC_PER_SEC)

void call_prove_rdma(struct nfs *nfs, struct call *call)
{
	if (call->rdma)
		return;
	call->rdma = true;
	table_add(&nfs->server.calls_by_xid, &call->by_xid, 0, call->xid);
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
	table_remove(&nfs->server.calls_by_receive, &call->by_receive);
	if (call->rpc) {
		link_join_call(call);
		pending_remove(&call->pending);
		return;
	}
	if (!call->counted)
		absorb_earlier_attempt(nfs, call);
	pending_move(&call->pending, &nfs->server.done, call->ended_ns);
}

void calls_finish(struct nfs *nfs)
{
	struct call *call;

	pending_for_each(call, &nfs->server.active, pending) {
		if (known(call->stranded_ns) && !call->processed && !call->rpc &&
		    !call_missed_events(nfs, call)) {
			call->dropped = true;
			call_end(nfs, call, call->stranded_ns);
		}
	}
	calls_settle(nfs, INT64_MAX);
}

static void retire(struct nfs *nfs, struct call *call)
{
	if (!call->counted)
		nfs_emit(nfs, NULL, call, true);
	call_free(nfs, call);
}

void calls_settle(struct nfs *nfs, s64 settled_ns)
{
	struct call *call;

	while ((call = pending_due(&nfs->server.done, settled_ns - DONE_WAIT_NS, DONE_MAX,
				   struct call, pending))) {
		bool may_return = call->dropped ||
				  (!call->acknowledged && nfs->hosts[call->host].server.has_acks);

		if (may_return && !call->counted)
			pending_move(&call->pending, &nfs->server.unacknowledged, call->ended_ns);
		else
			retire(nfs, call);
	}
	while ((call = pending_due(&nfs->server.unacknowledged, settled_ns - UNACKNOWLEDGED_WAIT_NS,
				   UNACKNOWLEDGED_MAX, struct call, pending)))
		retire(nfs, call);
}

void calls_each_pending(struct nfs *nfs)
{
	struct call *call;

	pending_for_each(call, &nfs->server.active, pending)
		if (!call->rpc && !call->counted && call_is_pending(nfs, call))
			nfs_emit(nfs, NULL, call, false);
}
