// SPDX-License-Identifier: GPL-2.0
/* This project's own events on the client. */
#include "protocol/nfs/handlers/own.h"

/* The transport that a session event is about, if it has been seen before. */
static struct transport *known_transport(struct nfs *nfs, const struct event *event,
					 const struct endpoints *endpoints)
{
	u32 send_cq = event_number(event, F_SEND_CQ), receive_cq = event_number(event, F_CQ);
	struct transport *transport, *found = NULL;

	transport_for_each_to(transport, nfs, event->host, &endpoints->remote) {
		if (transport->session_id == (u32)event_number(event, F_CONNECTION))
			return transport;
		if (transport->connected && !transport->session_id &&
		    (transport->send_cq == send_cq || transport->receive_cq == receive_cq))
			found = transport;
	}
	return found;
}

static struct transport *session_transport(struct nfs *nfs, const struct event *event,
					   struct transport *transport)
{
	struct endpoints endpoints = session_endpoints(event);

	nfs->hosts[event->host].has_own_transports = true;
	if (!transport)
		transport = known_transport(nfs, event, &endpoints);
	if (!transport)
		transport = transport_new(nfs, event->host, NULL);
	transport->session_id = event_number(event, F_CONNECTION);
	transport_set_send_cq(nfs, transport, event_number(event, F_SEND_CQ));
	transport_set_receive_cq(nfs, transport, event_number(event, F_CQ));
	transport_set_endpoints(nfs, transport, &endpoints);
	return transport;
}

static void client_opens(void *state, const struct event *event)
{
	struct thread *thread = nfs_thread(state, event);
	struct transport *transport = NULL;
	struct nfs *nfs = state;
	struct link *link;

	if (!event_number(event, F_REPLAYED)) {
		struct endpoints endpoints = session_endpoints(event);

		/* The stock event comes just before this one, if it is on. */
		transport = thread->client.has_connected;
		if (!transport) {
			transport = transport_to_connect(nfs, event, &endpoints.remote, true);
			transport_connected(nfs, transport, event->time);
		}
		transport->server_cq = NO_CQ;
		transport->first_send_ns = event->time;
	}
	thread->client.has_connected = NULL;
	transport = session_transport(nfs, event, transport);
	transport->inline_receive = (u32)event_number(event, F_LENGTH);
	for_each_link_from(link, nfs, transport->connection->client.host)
		join_ends(nfs, transport, link);
}

static void client_closes(void *state, const struct event *event)
{
	struct transport *transport = session_transport(state, event, NULL);
	struct signal_origin at = client_origin(state, transport, event->time);
	enum close_reason reason = close_reason(event);
	s64 status = event_number(event, F_STATUS);

	nfs_thread(state, event)->client.skip_disconnect = true;
	transport->connected = false;
	if (reason == CLOSE_SHUTDOWN || reason == CLOSE_IDLE) {
		transport_closed(state, transport, event->time, reason == CLOSE_SHUTDOWN);
		return;
	}
	transport_place_error(state, event->host, transport);
	if (reason == CLOSE_PEER_CLOSED)
		transport_peer_closed(state, transport, event->time);
	else if (reason == CLOSE_DEVICE_REMOVED)
		transport_device_removed(state, transport, event->time);
	else if (reason == CLOSE_COMPLETION_ERROR)
		signal_printf(&at, SIGNAL_COMPLETION_ERROR, completion_cause(status),
			      "%s on the client", wc_status_name(status));
	else if (reason == CLOSE_REQUESTED && !forced_close_claim(state, transport))
		signal_printf(&at, SIGNAL_OTHER_CAUSE, CAUSE_LOCAL_REQUEST,
			      "the client's RPC layer asked to disconnect");
	else if (further_causes[reason].cause)
		signal_printf(&at, SIGNAL_OTHER_CAUSE, further_causes[reason].cause,
			      "the client disconnected because %s", further_causes[reason].phrase);
	transport_lost(state, transport, event->time);
}

static void connect_fails(void *state, const struct event *event)
{
	struct endpoints endpoints = session_endpoints(event);
	struct thread *thread = nfs_thread(state, event);
	struct transport *transport;
	struct nfs *nfs = state;
	bool reported = thread->client.skip_disconnect &&
			!nfs->hosts[event->host].has_own_transports;

	nfs->hosts[event->host].has_own_transports = true;
	if (reported)
		return;
	transport = transport_to_connect(nfs, event, &endpoints.remote, true);
	if (event_number(event, F_EVENT) == CM_REJECTED && (s32)event_number(event, F_REJECT) > 0)
		transport->reject_reason = (s32)event_number(event, F_REJECT);
	transport_connect_failed(nfs, transport, event->time, (s32)event_number(event, F_STATUS),
				 symbol_name(connect_steps, event_number(event, F_STEP)));
}

static void client_qp_event(void *state, const struct event *event)
{
	struct endpoints endpoints = session_endpoints(event);
	struct transport *transport = known_transport(state, event, &endpoints);
	struct signal_origin at = client_origin(state, transport, event->time);
	s64 kind = event_number(event, F_EVENT);

	if (transport && is_fatal_qp_event(kind))
		signal_printf(&at, SIGNAL_OTHER_CAUSE, CAUSE_QP_ERROR,
			      "the client's queue pair reported %s", qp_event_name(kind));
}

static void client_sends(void *state, const struct event *event)
{
	struct nfs *nfs = state;
	struct rpc *rpc = rpc_of(nfs, event);

	nfs->hosts[event->host].has_own_transports = true;
	if (rpc)
		rpc->session_id = event_number(event, F_CONNECTION);
}

static void mr_created(void *state, const struct event *event)
{
	struct nfs *nfs = state;

	client_host(nfs, event->host)->has_own_mrs = true;
	session_edit_mrs(nfs->session, PROTOCOL_NFS)->created++;
}

static void mr_destroyed(void *state, const struct event *event)
{
	struct nfs *nfs = state;

	session_edit_mrs(nfs->session, PROTOCOL_NFS)->destroyed++;
}

static void registration_done(void *state, const struct event *event)
{
	struct nfs *nfs = state;
	struct rpc *rpc = rpc_find_xid(nfs, event->host, event_number(event, F_XID));

	if (rpc)
		session_keep_event_in(nfs->session, &rpc->events, event);
}

#define CALL_FIELDS	{ TASK_FIELDS, NUMBER("conn", F_CONNECTION), NUMBER("xid", F_XID) }

static const struct event_spec client_specs[] = {
	{ "rpcrdma", "xprtrdma_session_open", client_opens, PROFILE_DEFAULT, OPEN_FIELDS },
	{ "rpcrdma", "xprtrdma_session_close", client_closes, PROFILE_DEFAULT, CLOSE_FIELDS },
	{ "rpcrdma", "xprtrdma_connect_failed", connect_fails, PROFILE_DEFAULT, FAILED_FIELDS },
	{ "rpcrdma", "xprtrdma_qp_event", client_qp_event, PROFILE_DEFAULT,
	  { SESSION_FIELDS, SYMBOL("event", F_EVENT, qp_events) } },
	{ "rpcrdma", "xprtrdma_inline_send", client_sends, PROFILE_DEFAULT, CALL_FIELDS },
	{ "rpcrdma", "xprtrdma_read_chunk", client_sends, PROFILE_DEFAULT, CALL_FIELDS },
	{ "rpcrdma", "xprtrdma_write_chunk", client_sends, PROFILE_DEFAULT, CALL_FIELDS },
	{ "rpcrdma", "xprtrdma_reply_chunk", client_sends, PROFILE_DEFAULT, CALL_FIELDS },
	{ "rpcrdma", "xprtrdma_mr_wait", rpc_mention, PROFILE_DEFAULT, { TASK_FIELDS } },
	{ "rpcrdma", "xprtrdma_mr_create", mr_created, PROFILE_DEFAULT },
	{ "rpcrdma", "xprtrdma_mr_destroy", mr_destroyed, PROFILE_DEFAULT },
	{ "rpcrdma", "xprtrdma_fastreg_done", registration_done, PROFILE_DEFAULT,
	  { NUMBER("xid", F_XID) } },
	{}
};

const struct event_family nfs_own_client_events = {
	.coverage = {
		.protocol = PROTOCOL_NFS,
		.name = "client_sessions",
		.side = SIDE_CLIENT,
		.ours = true,
		.events = "-e rpcrdma",
		.adds = "each connection's ports and device, and why the client closed it",
	},
	.proves_rdma = true,
	.specs = client_specs,
};
