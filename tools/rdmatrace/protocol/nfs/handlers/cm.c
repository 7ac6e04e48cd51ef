// SPDX-License-Identifier: GPL-2.0
/*
 * The connection manager's events, which add ports, devices and reasons. They
 * are the same for every RDMA user, so they only ever describe a connection
 * that NFS events have shown.
 */
#include "protocol/common/cm.h"
#include "protocol/nfs/handlers/handlers.h"

/* Unless @exact, a transport whose own port is unknown will do, if it is the only one. */
static struct transport *connected_transport(struct nfs *nfs, const struct event *event,
					     const struct endpoints *endpoints, bool exact)
{
	struct transport *transport, *only = NULL;
	unsigned int count = 0;

	transport_for_each_to(transport, nfs, event->host, &endpoints->remote) {
		const struct connection *connection = transport->connection;

		if (!transport->connected || !connection->server.host)
			continue;
		if (same_address(&connection->client, &endpoints->local))
			return transport;
		if (connection->client.port)
			continue;
		only = transport;
		count++;
	}
	return count == 1 && !exact ? only : NULL;
}

static struct link *open_link(struct nfs *nfs, const struct event *event,
			      const struct endpoints *endpoints)
{
	struct link *link = link_of_client(nfs, event->host, &endpoints->remote);
	unsigned int port;

	if (!link)
		return NULL;
	port = link->endpoints.local.port ? link->endpoints.local.port : NFS_RDMA_PORT;
	return port == endpoints->local.port ? link : NULL;
}

static void disconnects(struct nfs *nfs, const struct event *event,
			const struct endpoints *endpoints)
{
	struct transport *transport = connected_transport(nfs, event, endpoints, true);
	struct thread *thread = nfs_thread(nfs, event);

	thread->endpoints = *endpoints;
	thread->disconnecting = true;
	/* The peer's answer to this looks just like a request of its own. */
	if (transport)
		transport->closing = true;
}

static void connect_event(struct nfs *nfs, const struct cm_message *cm)
{
	const struct event *event = cm->event;
	struct transport *transport = transport_connecting_to(nfs, event->host, &cm->remote, false);
	enum cm_event kind = cm->kind;

	if (!transport)
		return;
	if (kind == CM_REJECTED)
		transport->reject_reason = cm->status;
	else if (!nfs->hosts[event->host].has_own_transports)
		transport_connect_failed(nfs, transport, event->time, cm->status,
					 kind == CM_ADDR_ERROR ? "address resolution" :
								 "route resolution");
}

static void handles(struct nfs *nfs, const struct cm_message *cm, const struct endpoints *endpoints)
{
	const struct event *event = cm->event;
	enum cm_event kind = cm->kind;
	struct transport *transport;
	struct link *link;

	if (kind == CM_REJECTED || kind == CM_ADDR_ERROR || kind == CM_ROUTE_ERROR)
		connect_event(nfs, cm);
	if (kind != CM_DISCONNECTED && kind != CM_DEVICE_REMOVAL && kind != CM_ADDR_CHANGE)
		return;

	nfs_thread(nfs, event)->saw_failure = true;
	transport = connected_transport(nfs, event, endpoints, kind == CM_DISCONNECTED);
	link = transport ? NULL : open_link(nfs, event, endpoints);
	if (kind == CM_DEVICE_REMOVAL) {
		if (transport)
			transport_device_removed(nfs, transport, event->time);
		if (link)
			link_device_removed(nfs, link, event);
	} else if (kind == CM_DISCONNECTED) {
		if (transport && !transport->closing)
			transport_peer_closed(nfs, transport, event->time);
		if (link)
			link_peer_closed(nfs, link, event);
	} else if (transport) {
		struct signal_origin at = client_origin(nfs, transport, event->time);

		signal_printf(&at, SIGNAL_OTHER_CAUSE, CAUSE_ADDRESS_CHANGED,
			      "the client's address moved to another port");
		transport_lost(nfs, transport, event->time);
	}
}

void nfs_on_cm(void *nfs, const struct cm_message *cm)
{
	struct endpoints endpoints = { cm->local, cm->remote, cm->device, cm->qp_number };

	/* The thread that creates the queue pair goes on to connect or accept. */
	if (cm->step == CM_STEP_CREATE_QP)
		nfs_thread(nfs, cm->event)->endpoints = endpoints;
	else if (cm->step == CM_STEP_DISCONNECT)
		disconnects(nfs, cm->event, &endpoints);
	else if (cm->step == CM_STEP_EVENT)
		handles(nfs, cm, &endpoints);
}

const struct event_family nfs_cm_events = {
	.coverage = {
		.protocol = PROTOCOL_NFS,
		.name = "connection_manager",
		.side = SIDE_BOTH,
		.events = "-e rdma_cma",
		.adds = "ports, devices and reject reasons, when a connection opens or closes",
	},
	.tracked_by = &cm_family,
};
