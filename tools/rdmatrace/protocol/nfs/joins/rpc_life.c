// SPDX-License-Identifier: GPL-2.0
/* Hands out the client's RPCs once their last events are in. */
#include "protocol/nfs/joins/client.h"
#include "protocol/nfs/joins/server.h"

#define ENDED_MAX	8192
#define DOUBTFUL_MAX	256
/* After this much without a task's end, the trace is taken to have none. */
#define REPLIED_MAX	512
#define REPLIED_WAIT_NS	NSEC_PER_SEC

static void retire(struct nfs *nfs, struct rpc *rpc)
{
	if (rpc_is_rdma(nfs, rpc)) {
		join_leftovers(nfs, rpc);
		nfs_emit(nfs, rpc, rpc->call, true);
	} else if (rpc->pending.list != &nfs->client.doubtful && rpc->has_xid &&
		   !known(rpc->begun_ns)) {
		/* The trace began at its very end; its transport may yet show up. */
		table_remove(&nfs->client.rpcs_by_task, &rpc->by_task);
		pending_move(&rpc->pending, &nfs->client.doubtful, rpc->ended_ns);
		return;
	}
	rpc_free(nfs, rpc);
}

static void settle_replied(struct nfs *nfs, s64 until_ns)
{
	struct rpc *rpc;

	while ((rpc = pending_oldest(&nfs->client.replied, struct rpc, pending))) {
		const struct client_host *host = client_host(nfs, rpc->host);

		if (host->has_ends || (host->has_tasks && until_ns == INT64_MAX))
			pending_move(&rpc->pending, &nfs->client.running, rpc->answered_ns);
		else if (rpc->answered_ns < until_ns || nfs->client.replied.count > REPLIED_MAX)
			rpc_end(nfs, rpc, rpc->answered_ns);
		else
			break;
	}
}

static void retire_ended(struct nfs *nfs, s64 until_ns, unsigned int doubtful_max)
{
	struct client_store *store = &nfs->client;
	struct rpc *rpc;

	while ((rpc = pending_due(&store->ended, until_ns, ENDED_MAX, struct rpc, pending)))
		retire(nfs, rpc);
	while ((rpc = pending_oldest(&store->doubtful, struct rpc, pending)) &&
	       (store->doubtful.count > doubtful_max || rpc_is_rdma(nfs, rpc)))
		retire(nfs, rpc);
}

void rpcs_settle(struct nfs *nfs, s64 settled_ns)
{
	settle_replied(nfs, settled_ns - REPLIED_WAIT_NS);
	retire_ended(nfs, settled_ns, DOUBTFUL_MAX);
}

void rpcs_finish(struct nfs *nfs)
{
	struct rpc *rpc;

	settle_replied(nfs, INT64_MAX);
	pending_for_each(rpc, &nfs->client.running, pending)
		if (known(rpc->ended_ns))
			rpc_end(nfs, rpc, rpc->ended_ns);
	retire_ended(nfs, INT64_MAX, 0);
}

void rpcs_each_pending(struct nfs *nfs)
{
	struct rpc *rpc;

	pending_for_each(rpc, &nfs->client.running, pending) {
		/* Its end may be among the lost events. */
		if (known(rpc->ended_ns) || rpc_missed_events(nfs, rpc))
			continue;
		/* A task with neither may never call, like an OPEN under a delegation. */
		if ((rpc->op || rpc->has_xid) && rpc_is_rdma(nfs, rpc))
			nfs_emit(nfs, rpc, rpc->call, false);
	}
}
