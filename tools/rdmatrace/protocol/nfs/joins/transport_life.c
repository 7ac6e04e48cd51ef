// SPDX-License-Identifier: GPL-2.0
/* The ways in which a client's transport ends, or fails to connect. */
#include <errno.h>

#include "protocol/nfs/joins/client.h"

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

bool transport_name_who_asked(struct nfs *nfs, struct transport *transport,
			      const struct event *event)
{
	struct client_host *host = client_host(nfs, event->host);
	struct event request = { .time = host->forced.time_ns };

	if (!same_address(&host->forced.peer, &transport->connection->server) ||
	    !host->forced.peer.host)
		return false;
	host->forced.peer = (struct address){};
	nfs_signal(nfs, &request, transport->connection, SIDE_CLIENT,
		   (struct signal){ .kind = SIGNAL_OTHER_CAUSE, .cause = CAUSE_LOCAL_REQUEST },
		   "%s (pid %d) on the client asked to disconnect",
		   host->forced.process ? host->forced.process : "a process", host->forced.pid);
	return true;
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
