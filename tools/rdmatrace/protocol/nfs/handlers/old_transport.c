// SPDX-License-Identifier: GPL-2.0
/*
 * How transports connect and close in Linux 5.4 and early RHEL 8. These kernels
 * lack sunrpc's events for it, and trace the connection manager in rpcrdma.
 */
#include <errno.h>

#include "protocol/nfs/handlers/client.h"

/* NULL if it could be any of several. */
static struct transport *transport_of_event(struct nfs *nfs, const struct event *event)
{
	struct address peer = event_peer(event);
	struct transport *transport;

	if (transport_to_close(nfs, event, &peer, &transport) > 1)
		return NULL;
	if (!transport)
		transport = transport_new(nfs, event->host, &peer);
	transport_set_peer(nfs, transport, &peer);
	transport_set_name(nfs, transport, event_transport_name(event));
	return transport;
}

static void connect_ends(struct nfs *nfs, const struct event *event, s64 kind)
{
	struct address peer = event_peer(event);
	struct transport *transport = transport_to_connect(nfs, event, &peer, true);
	int status = (s32)event_number(event, F_STATUS);

	if (kind == CM_ESTABLISHED) {
		transport_connected(nfs, transport, event->time);
		return;
	}
	if (kind == CM_REJECTED)
		transport->reject_reason = status;
	transport_connect_failed(nfs, transport, event->time, status < 0 ? status : -ENOTCONN,
				 cm_event_name(kind));
}

static void manager_reports(void *state, const struct event *event)
{
	s64 kind = event_number(event, F_EVENT);
	struct transport *transport;

	client_host(state, event->host)->has_old_cm_events = true;
	switch (kind) {
	case CM_ADDR_ERROR:
	case CM_ROUTE_ERROR:
	case CM_CONNECT_ERROR:
	case CM_UNREACHABLE:
	case CM_REJECTED:
	case CM_ESTABLISHED:
		connect_ends(state, event, kind);
		break;
	case CM_DISCONNECTED:
		/* The peer's answer to our own request looks the same. */
		transport = transport_of_event(state, event);
		if (transport && transport->connected && !transport->closing)
			transport_peer_closed(state, transport, event->time);
		break;
	case CM_DEVICE_REMOVAL:
		transport = transport_of_event(state, event);
		if (!transport)
			break;
		transport_device_removed(state, transport, event->time);
		transport->connected = false;
		break;
	}
}

static void closes(void *state, const struct event *event)
{
	struct transport *transport = transport_of_event(state, event);

	note_intent(state, event, INTENT_UNKNOWN);
	if (transport)
		transport->closing = transport->connected;
}

static void destroys(void *state, const struct event *event)
{
	struct transport *transport = transport_of_event(state, event);

	note_intent(state, event, INTENT_DESTROY);
	if (transport && !transport->connected)
		transport_destroy(state, transport);
	else if (transport)
		transport->closing = true;
}

/* Linux 5.10 has this event too, with the addresses of both ends. */
static void qp_reports(void *state, const struct event *event)
{
	s64 kind = event_number(event, F_EVENT);
	struct address peer = event_peer(event);
	struct transport *transport;
	struct signal_origin at;

	if (!event_has(event, F_PORT))
		event_address(event, F_PEER, &peer);
	if (!is_fatal_qp_event(kind) || transport_to_close(state, event, &peer, &transport) != 1)
		return;
	at = client_origin(state, transport, event->time);
	signal_printf(&at, SIGNAL_OTHER_CAUSE, CAUSE_QP_ERROR,
		      "the client's queue pair reported %s", qp_event_name(kind));
}

#define OLD_FIELDS	PEER_FIELDS, NUMBER("r_xprt", F_XPRT)

static const struct event_spec specs[] = {
	{ "rpcrdma", "xprtrdma_cm_event", manager_reports, PROFILE_DEFAULT,
	  { OLD_FIELDS, NUMBER("event", F_EVENT), NUMBER("status", F_STATUS) },
	  { OLD_PEER_TEXT ": *({event}/{status})" }, NULL, "why a connection ended or failed" },
	/* VAST's driver has one by this name, and the current events as well. */
	{ "rpcrdma", "xprtrdma_cm_event", NULL, PROFILE_FULL,
	  { NUMBER("xprt_id", F_XPRT) }, { "xprt={xprt_id} status=" } },
	{ "rpcrdma", "xprtrdma_op_close", closes, PROFILE_DEFAULT,
	  { OLD_FIELDS }, { OLD_PEER_TEXT } },
	{ "rpcrdma", "xprtrdma_op_destroy", destroys, PROFILE_DEFAULT,
	  { OLD_FIELDS }, { OLD_PEER_TEXT } },
	{ "rpcrdma", "xprtrdma_qp_event", qp_reports, PROFILE_DEFAULT,
	  { OLD_FIELDS, ADDRESS("dstaddr", F_PEER), NUMBER("event", F_EVENT),
	    STRING("name", F_DEVICE) },
	  { "* -> {dstaddr} device={name} *({event})", OLD_PEER_TEXT ": dev {name}: *({event})" },
	  "event name addr|dstaddr" },
	{}
};

const struct event_family nfs_old_transport_events = {
	.coverage.protocol = PROTOCOL_NFS,
	.proves_rdma = true,
	.specs = specs,
};
