// SPDX-License-Identifier: GPL-2.0
/*
 * The connection manager's events, which add ports, devices and reasons. They
 * are the same for every RDMA user, so they only ever describe a connection
 * that NFS events have shown.
 */
#include <errno.h>
#include <stdlib.h>

#include "protocol/nfs/handlers/handlers.h"

#define ATTACHMENTS_MAX	1024
#define NFS_RDMA_PORT	20049

struct attachment {
	struct entry entry;
	const char *device;
};

static struct endpoints event_endpoints(const struct event *event)
{
	struct endpoints endpoints = ENDPOINTS_UNKNOWN;

	event_address(event, F_LOCAL, &endpoints.local);
	event_address(event, F_PEER, &endpoints.remote);
	return endpoints;
}

static u64 endpoints_key(const struct endpoints *endpoints)
{
	return hash64((uintptr_t)endpoints->local.host) + (uintptr_t)endpoints->remote.host +
	       hash64(key_pair(endpoints->local.port, endpoints->remote.port));
}

static const char *attachment_free(struct nfs *nfs, struct entry *entry)
{
	struct attachment *attachment = container_of(entry, struct attachment, entry);
	const char *device = attachment->device;

	table_remove(&nfs->attachments, entry);
	free(attachment);
	return device;
}

void attachments_free(struct nfs *nfs)
{
	while (nfs->attachments.oldest)
		attachment_free(nfs, nfs->attachments.oldest);
}

static void attaches(void *state, const struct event *event)
{
	struct attachment *attachment = xzalloc(sizeof(*attachment));
	struct endpoints endpoints = event_endpoints(event);
	struct nfs *nfs = state;

	if (table_count(&nfs->attachments) >= ATTACHMENTS_MAX)
		attachment_free(nfs, nfs->attachments.oldest);
	attachment->device = event_string(event, F_DEVICE);
	table_add(&nfs->attachments, &attachment->entry, event->host, endpoints_key(&endpoints));
}

/* The thread that creates the queue pair goes on to connect or accept. */
static void creates_qp(void *state, const struct event *event)
{
	struct endpoints *endpoints = &nfs_thread(state, event)->endpoints;
	struct nfs *nfs = state;
	struct entry *attachment;

	*endpoints = event_endpoints(event);
	endpoints->qp_number = (u32)event_number(event, F_QP);
	attachment = table_find(&nfs->attachments, event->host, endpoints_key(endpoints));
	if (attachment)
		endpoints->device = attachment_free(nfs, attachment);
}

/* Unless @exact, a transport whose own port is unknown will do, if it is the only one. */
static struct transport *connected_transport(struct nfs *nfs, const struct event *event,
					     const struct endpoints *endpoints, bool exact)
{
	struct transport *transport, *only = NULL;
	unsigned int count = 0;

	DL_FOREACH(nfs->transports, transport) {
		const struct connection *connection = transport->connection;

		if (!transport->connected || transport->host != event->host ||
		    !same_address(&connection->server, &endpoints->remote))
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

static void disconnects(void *state, const struct event *event)
{
	struct endpoints endpoints = event_endpoints(event);
	struct transport *transport = connected_transport(state, event, &endpoints, true);
	struct thread *thread = nfs_thread(state, event);

	thread->endpoints = endpoints;
	thread->disconnecting = true;
	/* The peer's answer to this looks just like a request of its own. */
	if (transport)
		transport->closing = true;
}

static void connect_event(struct nfs *nfs, const struct event *event, const struct address *peer)
{
	struct transport *transport = transport_connecting_to(nfs, event->host, peer, false);
	s64 kind = event_number(event, F_EVENT);

	if (!transport)
		return;
	if (kind == CM_REJECTED)
		transport->reject_reason = (s32)event_number(event, F_STATUS);
	else if (!nfs->hosts[event->host].has_own_transports)
		transport_connect_failed(nfs, transport, event, (s32)event_number(event, F_STATUS),
					 kind == CM_ADDR_ERROR ? "address resolution" :
								 "route resolution");
}

static void handles(void *state, const struct event *event)
{
	struct endpoints endpoints = event_endpoints(event);
	s64 kind = event_number(event, F_EVENT);
	struct transport *transport;
	struct link *link;

	if (kind == CM_REJECTED || kind == CM_ADDR_ERROR || kind == CM_ROUTE_ERROR)
		connect_event(state, event, &endpoints.remote);
	if (kind != CM_DISCONNECTED && kind != CM_DEVICE_REMOVAL && kind != CM_ADDR_CHANGE)
		return;

	nfs_thread(state, event)->saw_failure = true;
	transport = connected_transport(state, event, &endpoints, kind == CM_DISCONNECTED);
	link = transport ? NULL : open_link(state, event, &endpoints);
	if (kind == CM_DEVICE_REMOVAL) {
		if (transport)
			transport_device_removed(state, transport, event);
		if (link)
			link_device_removed(state, link, event);
	} else if (kind == CM_DISCONNECTED) {
		if (transport && !transport->closing)
			transport_peer_closed(state, transport, event);
		if (link)
			link_peer_closed(state, link, event);
	} else if (transport) {
		nfs_signal(state, event, transport->connection, SIDE_CLIENT,
			   (struct signal){ .kind = SIGNAL_OTHER_CAUSE,
					    .cause = CAUSE_ADDRESS_CHANGED },
			   "the client's address moved to another port");
		transport_lost(state, transport, event);
	}
}

#define ENDPOINT_FIELDS	ADDRESS("srcaddr", F_LOCAL), ADDRESS("dstaddr", F_PEER)
#define ENDPOINT_TEXT	"cm.id=* src={srcaddr} dst={dstaddr} "

static const struct event_spec specs[] = {
	{ "rdma_cma", "cm_id_attach", attaches, PROFILE_DEFAULT,
	  { ENDPOINT_FIELDS, STRING("devname", F_DEVICE) },
	  { ENDPOINT_TEXT "device={devname}", "cm.id=* src={srcaddr} dst= device={devname}" } },
	{ "rdma_cma", "cm_qp_create", creates_qp, PROFILE_DEFAULT,
	  { ENDPOINT_FIELDS, NUMBER("qp_num", F_QP) }, { ENDPOINT_TEXT "*qp_num={qp_num}" } },
	{ "rdma_cma", "cm_disconnect", disconnects, PROFILE_DEFAULT,
	  { ENDPOINT_FIELDS }, { ENDPOINT_TEXT "tos" } },
	{ "rdma_cma", "cm_event_handler", handles, PROFILE_DEFAULT,
	  { ENDPOINT_FIELDS, NUMBER("event", F_EVENT), NUMBER("status", F_STATUS) },
	  { ENDPOINT_TEXT "*({event}/{status})" } },
	{}
};

const struct event_family nfs_cm_events = {
	.coverage = {
		.protocol = PROTOCOL_NFS,
		.name = "connection_manager",
		.side = SIDE_BOTH,
		.events = "-e rdma_cma",
		.adds = "ports, devices and reject reasons, when a connection opens or closes",
	},
	.specs = specs,
};
