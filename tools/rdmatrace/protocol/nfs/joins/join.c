// SPDX-License-Identifier: GPL-2.0
/*
 * Pairs a client's RPC with the server's call.
 *
 * Both are indexed by xid, and whichever is seen second looks for the other.
 * Two clients can use one xid, so judge() rules out a pair whose times cannot
 * fit, and ranks the rest: by equal memory handles, then by whether the call
 * came on the CQ where that transport's calls usually do. The best pair is
 * made at once. If a better call turns up later it takes the RPC, and the call
 * that it displaces looks again.
 *
 * Example: clients A and B each send a GETATTR, which has no handle, with xid 7.
 * A's calls have been arriving on CQ 2. B is not recorded.
 *
 *	A sends xid 7
 *	xid 7 is decoded from CQ 4	paired with A's RPC, as FIT_OTHER_CQ
 *	xid 7 is decoded from CQ 2	FIT_USUAL_CQ, so it takes A's RPC
 *
 * The first call finds no other RPC, and becomes a request that only the server
 * saw. An RPC that was sent twice has room for two calls, and keeps the later.
 */
#include "protocol/nfs/joins/server.h"

/* This many calls in a row on another CQ make that one a transport's usual CQ. */
#define SERVER_CQ_VOTES	4

enum call_fit {
	FIT_NONE,
	FIT_OTHER_CQ,
	FIT_XID,
	FIT_USUAL_CQ,
	FIT_HANDLE,
};

static enum call_fit judge(struct nfs *nfs, const struct rpc *rpc, const struct call *call)
{
	s64 slack_ns = session_clock_slack(nfs->session);
	const struct transport *transport = rpc->transport;
	bool no_gap = rpc->losses.first == nfs->hosts[rpc->host].losses;

	if (rpc->callback || call->rpc || call->counted)
		return FIT_NONE;
	if (rpc->handle && rpc->handle == call->handle)
		return FIT_HANDLE;
	if (rpc->attempts <= 1 && rpc->handle && call->handle && no_gap)
		return FIT_NONE;
	/* It has not been sent, or not over RDMA. */
	if (known(rpc->begun_ns) && !rpc->rdma && !slack_ns && no_gap)
		return FIT_NONE;
	if (known(call->decoded_ns) &&
	    call->decoded_ns + slack_ns < min_known(rpc->begun_ns, rpc->first_sent_ns) && no_gap)
		return FIT_NONE;
	if (known(rpc->answered_ns) && call->decoded_ns > rpc->answered_ns + slack_ns &&
	    rpc->attempts <= 1)
		return FIT_NONE;
	if (!transport || transport->server_cq == NO_CQ || call->receive_cq == NO_CQ)
		return FIT_XID;
	return transport->server_cq == call->receive_cq ? FIT_USUAL_CQ : FIT_OTHER_CQ;
}

/* An RPC has one call for each attempt. After a gap, its attempts may be undercounted. */
static bool has_room(const struct nfs *nfs, const struct rpc *rpc)
{
	return !rpc->call || rpc->calls < rpc->attempts ||
	       rpc->losses.first != nfs->hosts[rpc->host].losses;
}

static enum call_fit fit(struct nfs *nfs, const struct rpc *rpc, const struct call *call)
{
	enum call_fit how_well = judge(nfs, rpc, call);

	return has_room(nfs, rpc) || how_well > rpc->fit ? how_well : FIT_NONE;
}

static void learn_server_cq(struct transport *transport, const struct call *call)
{
	if (!transport->connected || call->decoded_ns < transport->first_send_ns ||
	    call->receive_cq == NO_CQ)
		return;
	if (transport->server_cq == call->receive_cq) {
		transport->server_cq_votes += transport->server_cq_votes < SERVER_CQ_VOTES;
	} else if (transport->server_cq == NO_CQ || !--transport->server_cq_votes) {
		transport->server_cq = call->receive_cq;
		transport->server_cq_votes = 1;
	}
}

/* Returns the call that had to give way, if one did. */
static struct call *pair(struct nfs *nfs, struct rpc *rpc, struct call *call, bool contested)
{
	struct call *earlier = rpc->call, *displaced = NULL;
	enum call_fit how_well = judge(nfs, rpc, call);

	if (has_room(nfs, rpc)) {
		rpc->calls++;
	} else {
		displaced = earlier;
		call_disown(nfs, displaced);
	}
	if (earlier && !displaced) {
		rpc->executions += call_executions(earlier);
		request_events_move(&rpc->events, &earlier->events);
		call_discount(nfs, earlier);
	}
	rpc->call = call;
	rpc->fit = how_well;
	rpc->rdma = true;
	call->certain = how_well >= FIT_USUAL_CQ || (how_well == FIT_XID && !contested);
	call_claim(call, rpc);
	if (rpc->transport && (call->certain || !contested))
		learn_server_cq(rpc->transport, call);
	if (call->link)
		link_join_call(call);
	return displaced;
}

void join_call(struct nfs *nfs, struct call *call)
{
	while (call) {
		enum call_fit best_fit = FIT_NONE;
		unsigned int rivals = 0;
		struct rpc *rpc, *best = NULL;

		table_for_each_equal(rpc, &nfs->rpcs_by_xid, by_xid, 0, call->xid) {
			enum call_fit how_well = fit(nfs, rpc, call);

			rivals += judge(nfs, rpc, call) != FIT_NONE;
			if (how_well > best_fit ||
			    (best && how_well == best_fit && rpc->sent_ns < best->sent_ns)) {
				best = rpc;
				best_fit = how_well;
			}
		}
		call = best ? pair(nfs, best, call, rivals > 1) : NULL;
	}
}

/* For an RPC whose first event came after the server's. */
void join_rpc(struct nfs *nfs, struct rpc *rpc)
{
	enum call_fit best_fit = FIT_NONE;
	unsigned int rivals = 0;
	struct call *call, *best = NULL;

	if (rpc->call)
		return;
	table_for_each_equal(call, &nfs->server.calls_by_xid, by_xid, 0, rpc->xid) {
		enum call_fit how_well = judge(nfs, rpc, call);

		rivals += how_well != FIT_NONE;
		if (how_well > best_fit) {
			best = call;
			best_fit = how_well;
		}
	}
	if (best)
		pair(nfs, rpc, best, rivals > 1);
}

static bool ran_during(struct nfs *nfs, const struct call *call, const struct rpc *rpc)
{
	s64 slack_ns = session_clock_slack(nfs->session);
	s64 seen_ns = min_known(call->decoded_ns, call->ended_ns);

	return known(seen_ns) && seen_ns <= rpc->ended_ns + slack_ns &&
	       (!known(rpc->begun_ns) || seen_ns + slack_ns >= rpc->begun_ns);
}

/*
 * A gap in the trace is marked only at its end. Until then, judge() may have refused a true
 * pair, or one call may have been taken for two. This runs before @rpc is handed out, so
 * that no such call is counted as a second request.
 */
void join_leftovers(struct nfs *nfs, struct rpc *rpc)
{
	struct call *call;

	if (!rpc->has_xid || rpc->callback)
		return;
	table_for_each_equal(call, &nfs->server.calls_by_xid, by_xid, 0, rpc->xid) {
		if (call->rpc || call->counted || !ran_during(nfs, call, rpc))
			continue;
		if (!rpc->call)
			pair(nfs, rpc, call, true);
		else if (!known(call->decoded_ns) || rpc->attempts > rpc->calls)
			call_discount(nfs, call);
	}
}
