// SPDX-License-Identifier: GPL-2.0
/* The ways in which a client's transport ends, or fails to connect. */
#include <errno.h>

#include "lib/units.h"
#include "protocol/nfs/joins/client.h"

/* The least that a mount's timeo can be. */
#define TIMEOUT_MIN_NS	(100 * NSEC_PER_MSEC)

/* RPC over RDMA may not send a call twice on one connection, so a timeout ends it. */
void transport_rpc_timed_out(struct nfs *nfs, struct rpc *rpc, s64 time_ns)
{
	struct event timeout = { .time = time_ns };

	rpc->timed_out = true;
	if (!rpc->transport || !known(rpc->sent_ns))
		return;
	rpc->transport->reply_overdue = true;
	nfs_signal(nfs, &timeout, rpc->transport->connection, SIDE_CLIENT,
		   (struct signal){ .kind = SIGNAL_OTHER_CAUSE, .cause = CAUSE_RPC_TIMEOUT,
				    .since_ns = rpc->sent_ns },
		   "the client disconnected because %s xid 0x%08x timed out after %s",
		   rpc->op ? rpc->op : "RPC", rpc->xid,
		   format_duration(time_ns - rpc->sent_ns).text);
}

void transport_lost(struct nfs *nfs, struct transport *transport, const struct event *event)
{
	transport_signal(nfs, transport, event, SIGNAL_LOST,
			 describe_in_flight(nfs, transport, event->time).text);
}

void transport_closed(struct nfs *nfs, struct transport *transport, const struct event *event,
		      bool for_good)
{
	transport->destroyed = for_good;
	transport_signal(nfs, transport, event, SIGNAL_CLOSED, "");
}

void transport_peer_closed(struct nfs *nfs, struct transport *transport, const struct event *event)
{
	/* A server whose queue pair has failed hangs up too, but that is no cause. */
	if (!transport->server_failed_first)
		transport_signal(nfs, transport, event, SIGNAL_PEER_CLOSED,
				 "the client was disconnected by the server");
	transport_lost(nfs, transport, event);
}

void transport_device_removed(struct nfs *nfs, struct transport *transport,
			      const struct event *event)
{
	const char *device = transport->connection->client_device;

	nfs_signal(nfs, event, transport->connection, SIDE_CLIENT,
		   (struct signal){ .kind = SIGNAL_DEVICE_REMOVED },
		   "the client's device%s%s was removed", device ? " " : "", device ? device : "");
	transport_lost(nfs, transport, event);
}

bool transport_was_forced(struct nfs *nfs, struct transport *transport)
{
	struct forced_close *forced = &client_host(nfs, transport->host)->forced;

	if (!forced->peer.host || forced->transport ||
	    !same_address(&forced->peer, &transport->connection->server))
		return false;
	forced->transport = transport;
	return true;
}

void forced_close_report(struct nfs *nfs, unsigned int host)
{
	struct forced_close *forced = &client_host(nfs, host)->forced;
	struct event request = { .time = forced->time_ns };

	if (!forced->transport)
		return;
	nfs_signal(nfs, &request, forced->transport->connection, SIDE_CLIENT,
		   (struct signal){ .kind = SIGNAL_OTHER_CAUSE, .cause = CAUSE_LOCAL_REQUEST },
		   "%s (pid %d) on the client asked to disconnect",
		   forced->process ? forced->process : "a process", forced->pid);
	*forced = (struct forced_close){};
}

/*
 * Where xprt_timer was not recorded, a timeout looks like any forced
 * disconnect, until that thread goes on with the task that got no reply.
 */
void forced_close_explain(struct nfs *nfs, struct rpc *rpc, const struct event *event)
{
	struct forced_close *forced = &client_host(nfs, event->host)->forced;

	if (forced->pid != event->pid || !forced->peer.host || !rpc->in_flight ||
	    known(rpc->answered_ns) || forced->time_ns - rpc->sent_ns < TIMEOUT_MIN_NS ||
	    event->time - forced->time_ns > TIMEOUT_MIN_NS)
		return;
	transport_rpc_timed_out(nfs, rpc, forced->time_ns);
	*forced = (struct forced_close){};
}

void transports_settle(struct nfs *nfs, s64 settled_ns)
{
	for (unsigned int host = 0; host < session_host_count(nfs->session); host++)
		if (client_host(nfs, host)->forced.time_ns < settled_ns - TIMEOUT_MIN_NS)
			forced_close_report(nfs, host);
}

void transport_connect_failed(struct nfs *nfs, struct transport *transport,
			      const struct event *event, int error, const char *step)
{
	s64 reason = transport->reject_reason;

	transport->connecting = false;
	transport->reject_reason = UNKNOWN;
	if (known(reason) || error == -ECONNREFUSED)
		nfs_signal(nfs, event, transport->connection, SIDE_CLIENT,
			   (struct signal){ .kind = SIGNAL_CONNECT_REJECTED }, "%s",
			   known(reason) ? reject_reason_text(reason) :
					   "the reason was not recorded");
	else
		nfs_signal(nfs, event, transport->connection, SIDE_CLIENT,
			   (struct signal){ .kind = SIGNAL_CONNECT_FAILED }, "%s%s%s",
			   errno_name(error), step ? " at " : "", step ? step : "");
}
