// SPDX-License-Identifier: GPL-2.0
/*
 * Hands out the client's RPCs once their last events are in.
 *
 * An RPC moves through lists, each in order of time:
 *
 *	running -> ended -> handed out	the usual way
 *	running -> replied -> ended	the trace has no end of any task, so the reply stands in
 *	running -> held -> ended	turned away, until the next try shows: see backoff.c
 *	ended -> doubtful		nothing has shown yet that it went over RDMA
 *
 * One that ended at 5.0 s is handed out when the session has passed 5.0 s by
 * the error between the hosts' clocks, so that the server's half can join it.
 */
#include <stdio.h>

#include "protocol/nfs/joins/client.h"
#include "protocol/nfs/joins/server.h"

#define ENDED_MAX	8192
/* After this much without a task's end, the trace is taken to have none. */
#define REPLIED_MAX	512
#define REPLIED_WAIT_NS	NSEC_PER_SEC
/* Any trace may end with fewer than this in flight. */
#define UNANSWERED_SENDS	8

static void emit_completed(struct nfs *nfs, struct rpc *rpc)
{
	join_leftovers(nfs, rpc);
	nfs_emit(nfs, rpc, rpc->call, true);
}

/* Whether an event may yet show that its transport is RDMA's. */
static bool may_be_proven(struct nfs *nfs, const struct rpc *rpc)
{
	const struct client_host *host = client_host(nfs, rpc->host);

	return rpc->has_xid && !rpc->callback &&
	       (!known(rpc->begun_ns) || !(host->has_rpcrdma || host->has_reply_ports));
}

static void retire(struct nfs *nfs, struct rpc *rpc)
{
	/* A task may end well without calling, like an OPEN under a delegation. */
	bool called = rpc->op || rpc->has_xid || rpc->rdma || rpc->status < 0;

	if (rpc->callback)
		callback_settle(nfs, rpc);
	if (called && rpc_is_rdma(nfs, rpc)) {
		emit_completed(nfs, rpc);
	} else if (rpc->pending.list != &nfs->client.doubtful && may_be_proven(nfs, rpc)) {
		table_remove(&nfs->client.rpcs_by_task, &rpc->by_task);
		pending_move(&rpc->pending, &nfs->client.doubtful, rpc->ended_ns);
		return;
	} else if (rpc->label && rpc->has_xid) {
		client_host(nfs, rpc->host)->unproven_rpcs++;
		client_host(nfs, rpc->host)->unproven_failures +=
			status_class(rpc->status) == STATUS_FAILURE;
	}
	rpc_free(nfs, rpc);
}

bool recorded_without_rpcrdma(struct nfs *nfs, unsigned int host)
{
	const char *drivers = host_fact(session_host(nfs->session, host), "drivers");

	return drivers && strstr(drivers, "NFS (without tracepoints)");
}

/* Only where an RPC over RDMA would have shown itself are the others known to be TCP's. */
static void report_unproven(struct nfs *nfs, unsigned int index)
{
	const struct client_host *host = client_host(nfs, index);
	bool rpcrdma_was_on = host_fact(session_host(nfs->session, index), "recorder") &&
			      !recorded_without_rpcrdma(nfs, index);
	bool are_tcp = host->has_rpcrdma || host->has_reply_ports || rpcrdma_was_on;
	struct signal_origin at = client_origin(nfs, NULL, UNKNOWN);
	char count[24];

	if (are_tcp && host->unproven_rpcs) {
		snprintf(count, sizeof(count), "%llu", host->unproven_rpcs);
		session_set_fact(nfs->session, index, "RPCs over TCP", count);
	} else if (!are_tcp && host->unproven_failures && !server_host(nfs, index)->has_decodes) {
		signal_printf(&at, SIGNAL_BLIND_SPOT, CAUSE_MISSING_EVENTS,
			      "%llu of the client's RPCs failed, and no xprtrdma_post_send or xprt_lookup_rqst is in the trace, so this is unknown: whether they were for an RDMA mount",
			      host->unproven_failures);
	}
}

/*
 * Sends with no reply are a hang only if replies were recorded. They were by "record", by all
 * of rpcrdma, which encodes each call that it sends, and by all of sunrpc, whose tasks sleep.
 */
bool client_lacks_replies(struct nfs *nfs, unsigned int index)
{
	const struct client_host *host = client_host(nfs, index);

	return host->sends >= UNANSWERED_SENDS && !host->has_answers && !host->has_ends &&
	       !host->has_marshals && !(host->has_tasks && host->has_sleeps) &&
	       !host_fact(session_host(nfs->session, index), "recorder");
}

static void report_missing_replies(struct nfs *nfs, unsigned int index)
{
	struct signal_origin at = client_origin(nfs, NULL, UNKNOWN);

	if (client_lacks_replies(nfs, index))
		signal_printf(&at, SIGNAL_BLIND_SPOT, CAUSE_MISSING_EVENTS,
			      "only some of the client's events were recorded, and no xprtrdma_reply, so this is unknown: whether %llu calls were answered",
			      client_host(nfs, index)->sends);
}

static void settle_replied(struct nfs *nfs, s64 until_ns)
{
	struct rpc *rpc;

	pending_for_each(rpc, &nfs->client.replied, pending) {
		struct client_host *host = client_host(nfs, rpc->host);

		if (host->has_ends ||
		    (host->has_tasks && !host->replies_stand_in && until_ns == INT64_MAX)) {
			pending_move(&rpc->pending, &nfs->client.running, rpc->answered_ns);
		} else if (rpc->answered_ns < until_ns || nfs->client.replied.count > REPLIED_MAX) {
			host->replies_stand_in = true;
			rpc_end(nfs, rpc, rpc->answered_ns);
		} else {
			break;
		}
	}
}

static void retire_ended(struct nfs *nfs, s64 until_ns, unsigned int doubtful_max)
{
	struct client_store *store = &nfs->client;
	struct rpc *rpc;

	while ((rpc = pending_due(&store->ended, until_ns, ENDED_MAX, struct rpc, pending)))
		retire(nfs, rpc);
	while ((rpc = pending_oldest(&store->doubtful, struct rpc, pending)) &&
	       (store->doubtful.count > doubtful_max || !may_be_proven(nfs, rpc) ||
		rpc_is_rdma(nfs, rpc)))
		retire(nfs, rpc);
}

void rpcs_settle(struct nfs *nfs, s64 settled_ns)
{
	struct rpc *rpc;

	transports_settle(nfs, settled_ns);
	while ((rpc = pending_due(&nfs->client.held, settled_ns - BACKOFF_PAUSE_MAX_NS,
				  IN_FLIGHT_MAX, struct rpc, pending)))
		retire(nfs, rpc);
	settle_replied(nfs, settled_ns - REPLIED_WAIT_NS);
	retire_ended(nfs, settled_ns, DOUBTFUL_MAX);
}

static bool next_try_is_due(struct nfs *nfs, struct rpc *rpc)
{
	return backoff_is_pausing(rpc, session_host_end_ns(nfs->session, rpc->host)) &&
	       !rpc_missed_events(nfs, rpc) && rpc_is_rdma(nfs, rpc);
}

void rpcs_finish(struct nfs *nfs)
{
	struct rpc *rpc;

	transports_settle(nfs, INT64_MAX);
	settle_replied(nfs, max64(session_end_ns(nfs->session), 0) - REPLIED_WAIT_NS);
	settle_replied(nfs, INT64_MAX);
	pending_for_each(rpc, &nfs->client.running, pending)
		if (known(rpc->ended_ns))
			rpc_end(nfs, rpc, rpc->ended_ns);
	pending_for_each(rpc, &nfs->client.held, pending) {
		rpc->backoff.repeated = next_try_is_due(nfs, rpc);
		if (rpc->backoff.repeated)
			emit_completed(nfs, rpc);
		else
			retire(nfs, rpc);
	}
	retire_ended(nfs, INT64_MAX, 0);
	for (unsigned int host = 0; host < session_host_count(nfs->session); host++) {
		report_unproven(nfs, host);
		report_missing_replies(nfs, host);
	}
}

/* During a pause the user still waits, though no RPC is in flight. */
static void emit_next_try(struct nfs *nfs, const struct rpc *held)
{
	struct rpc next = rpc_blank(held->host, held->client);

	next.transport = held->transport;
	next.xid = held->xid;
	next.salt = held->salt + 1;
	next.op = held->op;
	next.process = held->process;
	next.pid = held->pid;
	next.io = held->io;
	next.backoff = backoff_after(held);
	nfs_emit(nfs, &next, NULL, false);
}

void rpcs_each_pending(struct nfs *nfs)
{
	struct rpc *rpc;

	pending_for_each(rpc, &nfs->client.running, pending) {
		/* Its end may be among the lost events. */
		if (known(rpc->ended_ns) || rpc_missed_events(nfs, rpc))
			continue;
		/* Any other task may never call, like an OPEN under a delegation. */
		if ((rpc->op || rpc->has_xid || rpc->attempts || known(rpc->no_slot_ns)) &&
		    rpc_is_rdma(nfs, rpc))
			nfs_emit(nfs, rpc, rpc->call, false);
	}
	pending_for_each(rpc, &nfs->client.held, pending)
		if (next_try_is_due(nfs, rpc))
			emit_next_try(nfs, rpc);
}
