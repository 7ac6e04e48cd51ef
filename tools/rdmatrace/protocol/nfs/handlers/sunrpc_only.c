// SPDX-License-Identifier: GPL-2.0
/*
 * A client whose rpcrdma has no tracepoints, as NVIDIA's OFED can be built.
 *
 * sunrpc's events are the same for TCP, so a transport counts only once an
 * event ties it to an RDMA port, or the recorder to an RDMA mount. Then these
 * stand in for rpcrdma's:
 *
 *	xprt_transmit		the Send, and the end of a reconnect
 *	rpc_connect_status	a connect that failed
 *	xprt_lookup_rqst	the reply, with the server's address and port
 *	xprt_disconnect_auto	the disconnect, unless rpcrdma's own event follows
 */
#include <errno.h>

#include "protocol/nfs/handlers/client.h"
#include "protocol/recording.h"

/* At the standard port, or one that the recorder saw an RDMA mount use. */
static bool is_rdma_peer(struct nfs *nfs, unsigned int host, const struct address *peer)
{
	const struct recorded_mount *mount = recording_mounts(nfs->session, host);

	while (mount && !(mount->is_rdma && same_address(&mount->server, peer)))
		mount = mount->next;
	return mount || peer->port == NFS_RDMA_PORT;
}

void sunrpc_transmitted(struct nfs *nfs, struct rpc *rpc, const struct event *event)
{
	if (rpc_is_rdma(nfs, rpc))
		sunrpc_close_apply(nfs, event->host);
	rpc_sent(nfs, rpc, event);
}

void sunrpc_connect_ended(struct nfs *nfs, struct rpc *rpc, const struct event *event)
{
	int status = (s32)event_number(event, F_STATUS);

	if (!rpc_is_rdma(nfs, rpc) || !rpc->transport)
		return;
	sunrpc_close_apply(nfs, event->host);
	/* rpcrdma wakes the task with EAGAIN once it has connected. */
	if (!rpc->transport->connected && status < 0 && status != -EAGAIN)
		transport_connect_failed(nfs, rpc->transport, event->time, status, NULL);
}

static void prove_rdma(struct nfs *nfs, struct rpc *rpc, const struct address *peer)
{
	rpc->rdma = true;
	if (!rpc->transport)
		rpc_assign(nfs, rpc, rpc_guess_transport(nfs, rpc) ?:
				     transport_new(nfs, rpc->host, peer));
}

/* The recorder's list of mounts shows it even for a server that never answers. */
void sunrpc_reserved(struct nfs *nfs, struct rpc *rpc)
{
	const struct recorded_mount *mount = recording_mounts(nfs->session, rpc->host);

	while (mount && mount->id != rpc->client)
		mount = mount->next;
	if (mount && mount->is_rdma && recorded_without_rpcrdma(nfs, rpc->host))
		prove_rdma(nfs, rpc, &mount->server);
}

bool sunrpc_names_peer(struct nfs *nfs, struct rpc *rpc, const struct event *event)
{
	struct address peer = event_peer(event);

	if (rpc->callback || !is_rdma_peer(nfs, event->host, &peer))
		return false;
	prove_rdma(nfs, rpc, &peer);
	transport_set_peer(nfs, rpc->transport, &peer);
	return true;
}

void sunrpc_looks_up_reply(void *state, const struct event *event)
{
	struct client_host *host = client_host(state, event->host);
	struct rpc *rpc;

	if (host->has_rpcrdma || event_number(event, F_STATUS))
		return;
	rpc = rpc_find_xid(state, event->host, event_number(event, F_XID));
	if (!rpc || rpc->callback || known(rpc->ended_ns))
		return;
	host->has_reply_ports = true;
	if (!sunrpc_names_peer(state, rpc, event))
		return;
	rpc_touch(state, rpc, event);
	join_rpc(state, rpc);
	rpc_answered(state, rpc, event->time);
}

void sunrpc_closes(struct nfs *nfs, const struct event *event, enum close_intent intent)
{
	struct client_host *host = client_host(nfs, event->host);
	struct address peer = event_peer(event);

	if (host->has_rpcrdma || !is_rdma_peer(nfs, event->host, &peer))
		return;
	sunrpc_close_apply(nfs, event->host);
	/* An orderly close of a transport that has not shown must not fall on the next mount's. */
	if (intent == INTENT_FORCED || transport_likeliest_to_close(nfs, event->host, &peer, intent))
		host->close = (struct sunrpc_close){ intent, peer, event->time };
}

/*
 * Without even those events, the kernel's figures are left. An RPC that began
 * before an RDMA transport was lost, and was last sent after, went over it.
 */
void sunrpc_task_ended(struct nfs *nfs, struct rpc *rpc, s64 time_ns)
{
	struct client_host *host = client_host(nfs, rpc->host);
	s64 began_ns, sent_ns;
	struct transport *transport;

	if (host->has_reply_ports || rpc->attempts || rpc->callback || rpc->rtt_ns <= 0 ||
	    !known(rpc->execute_ns) || !known(rpc->backlog_ns))
		return;
	began_ns = time_ns - rpc->execute_ns;
	sent_ns = began_ns + rpc->backlog_ns;
	if (host->close.intent && began_ns < host->close.time_ns && sent_ns > host->close.time_ns)
		sunrpc_close_apply(nfs, rpc->host);

	transport = host->draining;
	if (!rpc_is_rdma(nfs, rpc) && transport && !transport->has_xid &&
	    began_ns < host->draining_ns && sent_ns > host->draining_ns) {
		rpc_assign(nfs, rpc, transport);
		if (host->unproven_rpcs)
			session_over_limit(nfs->session, "RPCs that may be over RDMA", DOUBTFUL_MAX);
	}
	if (transport && rpc->transport == transport && !transport->destroyed &&
	    sent_ns > host->draining_ns)
		transport_connected(nfs, transport, sent_ns);
}
