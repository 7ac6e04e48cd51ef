// SPDX-License-Identifier: GPL-2.0
/* This project's own events, which name each connection and say why it ended. */
#include "protocol/nfs/client.h"
#include "protocol/nfs/server.h"

/* As in net/sunrpc/xprtrdma/session.h. */
enum close_reason {
	CLOSE_UNKNOWN, CLOSE_SHUTDOWN, CLOSE_IDLE, CLOSE_REQUESTED, CLOSE_RPC_TIMEOUT,
	CLOSE_PEER_CLOSED, CLOSE_COMPLETION_ERROR, CLOSE_FLUSHED, CLOSE_QP_ERROR,
	CLOSE_DEVICE_REMOVED, CLOSE_ADDRESS_CHANGED, CLOSE_POST_FAILED, CLOSE_RETRANSMIT,
	CLOSE_REQUEST_FAILED, CLOSE_BACKCHANNEL_OVERFLOW, CLOSE_INJECTED, CLOSE_REASONS
};

static const struct symbol close_reasons[] = {
	{ "UNKNOWN", CLOSE_UNKNOWN }, { "SHUTDOWN", CLOSE_SHUTDOWN }, { "IDLE", CLOSE_IDLE },
	{ "REQUESTED", CLOSE_REQUESTED }, { "RPC_TIMEOUT", CLOSE_RPC_TIMEOUT },
	{ "PEER_CLOSED", CLOSE_PEER_CLOSED }, { "COMPLETION_ERROR", CLOSE_COMPLETION_ERROR },
	{ "FLUSHED", CLOSE_FLUSHED }, { "QP_ERROR", CLOSE_QP_ERROR },
	{ "DEVICE_REMOVED", CLOSE_DEVICE_REMOVED }, { "ADDRESS_CHANGED", CLOSE_ADDRESS_CHANGED },
	{ "POST_FAILED", CLOSE_POST_FAILED }, { "RETRANSMIT", CLOSE_RETRANSMIT },
	{ "REQUEST_FAILED", CLOSE_REQUEST_FAILED },
	{ "BACKCHANNEL_OVERFLOW", CLOSE_BACKCHANNEL_OVERFLOW }, { "INJECTED", CLOSE_INJECTED }, {}
};

static const struct symbol steps[] = {
	{ "RESOLVE_ADDRESS", 1 }, { "RESOLVE_ROUTE", 2 }, { "CHECK_DEVICE", 3 }, { "ALLOC_PD", 4 },
	{ "ALLOC_CQ", 5 }, { "CREATE_QP", 6 }, { "POST_RECEIVES", 7 }, { "NEGOTIATE", 8 },
	{ "CONNECT", 9 }, { "ACCEPT", 10 }, { "ALLOC_BUFFERS", 11 }, {}
};

/* The reasons that no stock event shows. */
static const struct {
	enum cause cause;
	const char *phrase;
} further_causes[CLOSE_REASONS] = {
	[CLOSE_RPC_TIMEOUT] = { CAUSE_RPC_TIMEOUT, "an RPC timed out" },
	[CLOSE_QP_ERROR] = { CAUSE_QP_ERROR, "its queue pair reported an error" },
	[CLOSE_ADDRESS_CHANGED] = { CAUSE_ADDRESS_CHANGED, "its address moved to another port" },
	[CLOSE_POST_FAILED] = { CAUSE_POST_FAILED, "a work request was refused" },
	[CLOSE_RETRANSMIT] = { CAUSE_RPC_TIMEOUT, "an RPC had to be sent again" },
	[CLOSE_REQUEST_FAILED] = { CAUSE_REQUEST_FAILED,
				   "it could not transfer a request or reply" },
	[CLOSE_BACKCHANNEL_OVERFLOW] = { CAUSE_BACKCHANNEL_OVERFLOW,
					 "too many callbacks came at once" },
	[CLOSE_INJECTED] = { CAUSE_INJECTED, "a fault was injected" },
};

static struct endpoints session_endpoints(const struct event *event)
{
	struct endpoints endpoints = {
		.device = event_string(event, F_DEVICE),
		.qp_number = event_number(event, F_QP) ? (u32)event_number(event, F_QP) : UNKNOWN,
	};

	event_address(event, F_LOCAL, &endpoints.local);
	event_address(event, F_PEER, &endpoints.remote);
	return endpoints;
}

static enum close_reason close_reason(const struct event *event)
{
	u64 reason = event_number(event, F_REASON);

	return reason < CLOSE_REASONS ? reason : CLOSE_UNKNOWN;
}

/* The transport that a session event is about, if it has been seen before. */
static struct transport *known_transport(struct nfs *nfs, const struct event *event,
					 const struct endpoints *endpoints)
{
	u32 send_cq = event_number(event, F_SEND_CQ), receive_cq = event_number(event, F_CQ);
	struct transport *transport, *found = NULL;

	DL_FOREACH(nfs->transports, transport) {
		if (!transport_may_reach(transport, event->host, &endpoints->remote))
			continue;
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
	transport->send_cq = event_number(event, F_SEND_CQ);
	transport->receive_cq = event_number(event, F_CQ);
	transport_set_endpoints(transport, &endpoints);
	return transport;
}

static void join_ends(struct nfs *nfs, struct transport *transport, struct link *link)
{
	if (!link->spare && link->endpoints.remote.port && transport->connected &&
	    same_address(&transport->connection->client, &link->endpoints.remote) &&
	    same_address(&transport->connection->server, &link->endpoints.local)) {
		link_join(link, transport);
		if (link->transport == transport)
			link_connection(nfs, link);
	}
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
		transport = thread->has_connected;
		if (!transport) {
			transport = transport_to_connect(nfs, event->host, &endpoints.remote, true);
			transport_connected(nfs, transport, event);
		}
		transport->server_cq = NO_CQ;
		transport->first_send_ns = event->time;
	}
	thread->has_connected = NULL;
	transport = session_transport(nfs, event, transport);
	transport->inline_receive = (u32)event_number(event, F_LENGTH);
	DL_FOREACH(nfs->links, link)
		join_ends(nfs, transport, link);
}

static void client_closes(void *state, const struct event *event)
{
	struct transport *transport = session_transport(state, event, NULL);
	enum close_reason reason = close_reason(event);

	nfs_thread(state, event)->skip_disconnect = true;
	transport->connected = false;
	if (reason == CLOSE_SHUTDOWN || reason == CLOSE_IDLE) {
		transport_closed(state, transport, event, reason == CLOSE_SHUTDOWN);
		return;
	}
	if (reason == CLOSE_PEER_CLOSED)
		transport_peer_closed(state, transport, event);
	else if (reason == CLOSE_DEVICE_REMOVED)
		transport_device_removed(state, transport, event);
	else if (reason == CLOSE_COMPLETION_ERROR)
		nfs_signal(state, event, transport->connection, SIDE_CLIENT,
			   (struct signal){
				.kind = SIGNAL_COMPLETION_ERROR,
				.cause = completion_cause(event_number(event, F_STATUS)) },
			   "%s on the client", wc_status_name(event_number(event, F_STATUS)));
	else if (reason == CLOSE_REQUESTED && !transport_name_who_asked(state, transport, event))
		nfs_signal(state, event, transport->connection, SIDE_CLIENT,
			   (struct signal){ .kind = SIGNAL_OTHER_CAUSE,
					    .cause = CAUSE_LOCAL_REQUEST },
			   "the client's RPC layer asked to disconnect");
	else if (further_causes[reason].cause)
		nfs_signal(state, event, transport->connection, SIDE_CLIENT,
			   (struct signal){ .kind = SIGNAL_OTHER_CAUSE,
					    .cause = further_causes[reason].cause },
			   "the client disconnected because %s", further_causes[reason].phrase);
	transport_lost(state, transport, event);
}

static void connect_fails(void *state, const struct event *event)
{
	struct endpoints endpoints = session_endpoints(event);
	struct thread *thread = nfs_thread(state, event);
	struct transport *transport;
	struct nfs *nfs = state;
	bool reported = thread->skip_disconnect && !nfs->hosts[event->host].has_own_transports;

	nfs->hosts[event->host].has_own_transports = true;
	if (reported)
		return;
	transport = transport_to_connect(nfs, event->host, &endpoints.remote, true);
	if (event_number(event, F_EVENT) == CM_REJECTED && (s32)event_number(event, F_REJECT) > 0)
		transport->reject_reason = (s32)event_number(event, F_REJECT);
	transport_connect_failed(nfs, transport, event, (s32)event_number(event, F_STATUS),
				 symbol_name(steps, event_number(event, F_STEP)));
}

static void client_qp_event(void *state, const struct event *event)
{
	struct endpoints endpoints = session_endpoints(event);
	struct transport *transport = known_transport(state, event, &endpoints);
	s64 kind = event_number(event, F_EVENT);

	if (transport && is_fatal_qp_event(kind))
		nfs_signal(state, event, transport->connection, SIDE_CLIENT,
			   (struct signal){ .kind = SIGNAL_OTHER_CAUSE, .cause = CAUSE_QP_ERROR },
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

	nfs->hosts[event->host].has_own_mrs = true;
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
	struct rpc *rpc = owner_of(table_find(&nfs->rpcs_by_xid, 0,
					      (u32)event_number(event, F_XID)),
				   struct rpc, by_xid);

	if (rpc && rpc->host == event->host)
		session_keep_event_in(nfs->session, &rpc->events, event);
}

static struct link *session_link(struct nfs *nfs, const struct event *event, bool is_new)
{
	struct endpoints endpoints = session_endpoints(event);
	u32 id = event_number(event, F_CONNECTION);
	struct link *link, *found = NULL;

	DL_FOREACH(nfs->links, link) {
		const char *client = link->endpoints.remote.host;

		if (link->host != event->host || link->spare)
			continue;
		if (link->session_id == id && link->endpoints.remote.port == endpoints.remote.port)
			return link;
		if (!is_new && !link->session_id && (!client || client == endpoints.remote.host) &&
		    link->receive_cq == (u32)event_number(event, F_CQ))
			found = link;
	}
	if (!found) {
		found = link_accept(nfs, event, &endpoints);
		if (!is_new)
			found->accepted_ns = UNKNOWN;
	}
	found->session_id = id;
	found->endpoints = endpoints;
	link_set_cqs(nfs, found, event_number(event, F_CQ), event_number(event, F_SEND_CQ));
	return found;
}

static void server_opens(void *state, const struct event *event)
{
	struct link *link = session_link(state, event, !event_number(event, F_REPLAYED));
	struct transport *transport;
	struct nfs *nfs = state;

	nfs->hosts[event->host].has_own_links = true;
	link->credits = (u32)event_number(event, F_CREDITS);
	DL_FOREACH(nfs->transports, transport)
		join_ends(nfs, transport, link);
}

static void server_closes(void *state, const struct event *event)
{
	struct link *link = session_link(state, event, false);
	enum close_reason reason = close_reason(event);

	if (reason == CLOSE_PEER_CLOSED) {
		link_peer_closed(state, link, event);
	} else if (reason == CLOSE_DEVICE_REMOVED) {
		link_device_removed(state, link, event);
	} else if (reason == CLOSE_COMPLETION_ERROR) {
		link_symptom(state, link, event, (struct signal){
				.kind = SIGNAL_COMPLETION_ERROR,
				.cause = completion_cause(event_number(event, F_STATUS)) },
			     "%s on the server", wc_status_name(event_number(event, F_STATUS)));
		link_end(state, link, event->time, true);
	} else if (further_causes[reason].cause) {
		link_symptom(state, link, event,
			     (struct signal){ .kind = SIGNAL_OTHER_CAUSE,
					      .cause = further_causes[reason].cause },
			     "the server disconnected because %s", further_causes[reason].phrase);
		link_end(state, link, event->time, true);
	}
	link->flushed |= reason == CLOSE_FLUSHED;
	link_server_closed(state, link, event);
}

static void accept_fails(void *state, const struct event *event)
{
	struct endpoints endpoints = session_endpoints(event);
	const char *step = symbol_name(steps, event_number(event, F_STEP));
	struct nfs *nfs = state;

	nfs->hosts[event->host].has_own_links = true;
	nfs_signal(nfs, event, NULL, SIDE_SERVER, (struct signal){ .kind = SIGNAL_CONNECT_FAILED },
		   "the server could not accept %s (%s at %s)",
		   address_format(&endpoints.remote).text,
		   errno_name((s32)event_number(event, F_STATUS)), step ? step : "an unknown step");
}

/* Its xid ties the stock event that follows to a call, even after a gap. */
static void server_posts(void *state, const struct event *event)
{
	struct thread *thread = nfs_thread(state, event);
	struct call *call = call_of_thread(state, event);

	if (call || thread->bad_header)
		return;
	call = call_find_running(state, event->host, event_number(event, F_XID));
	if (call) {
		call_bind(state, thread, call);
		call_touch(state, call, event);
		return;
	}
	call = call_new(state, thread, event);
	call->receive_cq = event_number(event, F_CQ);
	call->receive_cid = event_number(event, F_CID);
}

#define SESSION_FIELDS \
	NUMBER("conn", F_CONNECTION), ADDRESS("local", F_LOCAL), ADDRESS("peer", F_PEER), \
	STRING("device", F_DEVICE), NUMBER("qp_num", F_QP), NUMBER("send_cq_id", F_SEND_CQ), \
	NUMBER("recv_cq_id", F_CQ)
#define OPEN_FIELDS \
	{ SESSION_FIELDS, NUMBER("inline_recv", F_LENGTH), NUMBER("credits", F_CREDITS), \
	  NUMBER("replay", F_REPLAYED) }
#define CLOSE_FIELDS \
	{ SESSION_FIELDS, SYMBOL("reason", F_REASON, close_reasons), \
	  SYMBOL("wc_status", F_STATUS, wc_statuses) }
#define FAILED_FIELDS \
	{ SESSION_FIELDS, SYMBOL("step", F_STEP, steps), NUMBER("error", F_STATUS), \
	  SYMBOL("cm_event", F_EVENT, cm_events), NUMBER("cm_status", F_REJECT) }
#define POST_FIELDS \
	{ NUMBER("xid", F_XID), NUMBER("recv_cq_id", F_CQ), NUMBER("recv_completion_id", F_CID) }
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

static const struct event_spec server_specs[] = {
	{ "rpcrdma", "svcrdma_session_open", server_opens, PROFILE_DEFAULT, OPEN_FIELDS },
	{ "rpcrdma", "svcrdma_session_close", server_closes, PROFILE_DEFAULT, CLOSE_FIELDS },
	{ "rpcrdma", "svcrdma_accept_failed", accept_fails, PROFILE_DEFAULT, FAILED_FIELDS },
	{ "rpcrdma", "svcrdma_rqst_read", server_posts, PROFILE_FULL, POST_FIELDS },
	{ "rpcrdma", "svcrdma_rqst_write", server_posts, PROFILE_FULL, POST_FIELDS },
	{ "rpcrdma", "svcrdma_rqst_write_reply", server_posts, PROFILE_FULL, POST_FIELDS },
	{ "rpcrdma", "svcrdma_rqst_send", server_posts, PROFILE_FULL, POST_FIELDS },
	{}
};

const struct event_family nfs_own_server_events = {
	.coverage = {
		.protocol = PROTOCOL_NFS,
		.name = "server_sessions",
		.side = SIDE_SERVER,
		.ours = true,
		.events = "-e rpcrdma",
		.adds = "each client's port and device, and why the server closed its connection",
	},
	.proves_rdma = true,
	.specs = server_specs,
};
