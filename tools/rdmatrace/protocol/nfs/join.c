// SPDX-License-Identifier: GPL-2.0
/* Pairs a client's RPC with the server's call. Two clients can use one xid. */
#include "protocol/nfs/client.h"
#include "protocol/nfs/server.h"

/* How sure it is that the two are one request; 0 if they are not. */
static int fit(struct nfs *nfs, const struct rpc *rpc, const struct call *call)
{
	s64 slack_ns = session_clock_slack(nfs->session);
	const struct transport *transport = rpc->transport;
	bool whole = rpc->losses.first == nfs->hosts[rpc->host].losses;

	if (rpc->callback || call->rpc || call->counted)
		return 0;
	if (rpc->handle && rpc->handle == call->handle)
		return 3;
	if (rpc->calls >= rpc->attempts + !rpc->attempts && !slack_ns && whole)
		return 0;
	if (rpc->attempts <= 1 && rpc->handle && call->handle && whole)
		return 0;
	/* It has not been sent, or not over RDMA. */
	if (known(rpc->begun_ns) && !rpc->rdma && !slack_ns && whole)
		return 0;
	if (known(rpc->begun_ns) && known(call->decoded_ns) &&
	    call->decoded_ns < rpc->begun_ns - slack_ns)
		return 0;
	if (!transport || transport->server_cq == NO_CQ || call->receive_cq == NO_CQ)
		return 1;
	if (transport->server_cq == call->receive_cq)
		return 2;
	return rpc->attempts > 1 || !whole;
}

static void pair(struct nfs *nfs, struct rpc *rpc, struct call *call)
{
	struct call *earlier = rpc->call;
	struct transport *transport = rpc->transport;

	if (earlier) {
		rpc->executions += call_executions(earlier);
		request_events_move(&rpc->events, &earlier->events);
		call_discount(nfs, earlier);
	}
	rpc->call = call;
	rpc->calls++;
	rpc->rdma = true;
	call_claim(call, rpc);
	if (!transport)
		return;
	if (transport->connected && call->decoded_ns >= transport->first_send_ns)
		transport->server_cq = call->receive_cq;
	if (call->link && call->generation == call->link->generation)
		link_join(call->link, transport);
}

void join_call(struct nfs *nfs, struct call *call)
{
	struct entry *entry = table_find(&nfs->rpcs_by_xid, 0, call->xid);
	struct rpc *best = NULL;
	int best_fit = 0;

	for (; entry; entry = table_find_next(entry)) {
		struct rpc *rpc = container_of(entry, struct rpc, by_xid);
		int how_well = fit(nfs, rpc, call);

		if (how_well > best_fit ||
		    (best && how_well == best_fit && rpc->sent_ns < best->sent_ns)) {
			best = rpc;
			best_fit = how_well;
		}
	}
	if (best)
		pair(nfs, best, call);
}

/* For an RPC whose first event came after the server's. */
void join_rpc(struct nfs *nfs, struct rpc *rpc)
{
	struct entry *entry = rpc->call ? NULL : table_find(&nfs->calls_by_xid, 0, rpc->xid);
	struct call *best = NULL;
	int best_fit = 0;

	for (; entry; entry = table_find_next(entry)) {
		struct call *call = container_of(entry, struct call, by_xid);
		int how_well = fit(nfs, rpc, call);

		if (how_well > best_fit) {
			best = call;
			best_fit = how_well;
		}
	}
	if (best)
		pair(nfs, rpc, best);
}
