// SPDX-License-Identifier: GPL-2.0
/* This project's own events on the server. */
#include "protocol/nfs/handlers/own.h"

static struct link *session_link(struct nfs *nfs, const struct event *event, bool is_new)
{
	struct endpoints endpoints = session_endpoints(event);
	u32 id = event_number(event, F_CONNECTION);
	u64 cq = link_cq_key(event_cq(event), false);
	struct link *link, *found = NULL;

	for_each_link_from(link, nfs, endpoints.remote.host)
		if (link->host == event->host && link->session_id == id &&
		    link->endpoints.remote.port == endpoints.remote.port)
			return link;
	table_for_each_equal(link, &nfs->server.links_by_cq, by_receive_cq, event->host, cq) {
		const char *client = link->endpoints.remote.host;

		if (!is_new && !link->session_id && (!client || client == endpoints.remote.host))
			found = link;
	}
	if (!found) {
		found = link_accept(nfs, event, &endpoints);
		if (!is_new)
			found->accepted_ns = UNKNOWN;
	}
	found->session_id = id;
	found->endpoints = endpoints;
	link_set_client(nfs, found, &endpoints.remote);
	link_set_cqs(nfs, found, event_number(event, F_CQ), event_number(event, F_SEND_CQ));
	return found;
}

static void server_opens(void *state, const struct event *event)
{
	struct link *link = session_link(state, event, !event_number(event, F_REPLAYED));
	struct transport *transport;
	struct nfs *nfs = state;

	nfs->hosts[event->host].server.has_own_links = true;
	link->credits = (u32)event_number(event, F_CREDITS);
	for (unsigned int host = 0; host < session_host_count(nfs->session); host++)
		transport_for_each_to(transport, nfs, host, &link->endpoints.local)
			join_ends(nfs, transport, link);
}

static void server_closes(void *state, const struct event *event)
{
	struct link *link = session_link(state, event, false);
	enum close_reason reason = close_reason(event);
	s64 status = event_number(event, F_STATUS);

	if (reason == CLOSE_PEER_CLOSED) {
		link_peer_closed(state, link, event);
	} else if (reason == CLOSE_DEVICE_REMOVED) {
		link_device_removed(state, link, event);
	} else if (reason == CLOSE_COMPLETION_ERROR) {
		link_fail(state, link, event->time, SIGNAL_COMPLETION_ERROR,
			  completion_cause(status), "%s on the server", wc_status_name(status));
	} else if (further_causes[reason].cause) {
		link_fail(state, link, event->time, SIGNAL_OTHER_CAUSE,
			  further_causes[reason].cause, "the server disconnected because %s",
			  further_causes[reason].phrase);
	}
	link->flushed |= reason == CLOSE_FLUSHED;
	link_server_closed(state, link, event);
}

static void accept_fails(void *state, const struct event *event)
{
	struct endpoints endpoints = session_endpoints(event);
	const char *step = symbol_name(connect_steps, event_number(event, F_STEP));
	struct signal_origin at = link_origin(state, NULL, event->time);

	server_host(state, event->host)->has_own_links = true;
	signal_printf(&at, SIGNAL_CONNECT_FAILED, CAUSE_NONE,
		      "the server could not accept %s (%s at %s)",
		      address_format(&endpoints.remote).text,
		      errno_name((s32)event_number(event, F_STATUS)), step ?: "an unknown step");
}

/* Its xid ties the stock event that follows to a call, even after a gap. */
static void server_posts(void *state, const struct event *event)
{
	struct server_thread *thread = server_thread(state, event);
	struct call *call = call_of_thread(state, event);

	if (call || thread->bad_header)
		return;
	call = call_take_up(state, event);
	if (call->rdma)
		return;
	call->receive_cq = event_number(event, F_CQ);
	call->receive_cid = event_number(event, F_CID);
}

#define POST_FIELDS \
	{ NUMBER("xid", F_XID), NUMBER("recv_cq_id", F_CQ), NUMBER("recv_completion_id", F_CID) }

static const struct event_spec server_specs[] = {
	{ "rpcrdma", "svcrdma_session_open", server_opens, PROFILE_DEFAULT, OPEN_FIELDS },
	{ "rpcrdma", "svcrdma_session_close", server_closes, PROFILE_DEFAULT, CLOSE_FIELDS },
	{ "rpcrdma", "svcrdma_accept_failed", accept_fails, PROFILE_DEFAULT, FAILED_FIELDS },
	/* The stock svcrdma_qp_error comes with each one that is a failure. */
	{ "rpcrdma", "svcrdma_qp_event", NULL, PROFILE_FULL },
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
