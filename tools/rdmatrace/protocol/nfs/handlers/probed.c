// SPDX-License-Identifier: GPL-2.0
/*
 * The probes on a stock rpcrdma: see nfs_probes.c. The stock events still end a
 * connection. These say which one it was, and add the causes that those leave out.
 */
#include <errno.h>

#include "protocol/cm/consumers.h"
#include "protocol/nfs/handlers/own.h"
#include "protocol/nfs/stores/probed.h"
#include "protocol/recording.h"

/* False if the connection went away while the probe was reading it. */
static bool read_transport(const struct event *event, struct probed_transport *probed)
{
	*probed = (struct probed_transport){
		.host = event->host,
		.endpoints = {
			.remote = event_peer(event),
			.device = event_string(event, F_DEVICE),
			.qp_number = (u32)event_number(event, F_QP),
		},
		.send_cq = event_number(event, F_SEND_CQ),
		.receive_cq = event_number(event, F_CQ),
		.next_xid = event_number(event, F_XID),
	};
	return probed->endpoints.device && probed->endpoints.remote.host;
}

/* The list has just been made when the state is probed, but is old by the time of a close. */
static void add_local_address(struct nfs *nfs, struct probed_transport *probed)
{
	struct endpoints *endpoints = &probed->endpoints;
	const struct listed_connection *listed =
		recording_connection(nfs->session, probed->host, endpoints->device,
				     endpoints->qp_number);

	if (listed && same_address(&listed->remote, &endpoints->remote))
		endpoints->local = listed->local;
}

static void client_state(void *state, const struct event *event)
{
	struct probed_transport probed;
	struct transport *transport;

	if (!read_transport(event, &probed))
		return;
	transport = probed_find(state, &probed);
	/* Anyone may read mountstats, long after the list was made. */
	if (!transport || !transport->connection->client.port)
		add_local_address(state, &probed);
	probed_apply(state, &probed, false);
}

static void signal_reason(const struct signal_origin *at, enum close_reason reason)
{
	signal_printf(at, SIGNAL_OTHER_CAUSE, further_causes[reason].cause,
		      "the %s disconnected because %s", side_noun(at->side),
		      further_causes[reason].phrase);
}

static void client_closes(void *state, const struct event *event)
{
	struct probed_transport probed, *kept;
	struct transport *transport;
	struct signal_origin at;
	struct nfs *nfs = state;

	if (!read_transport(event, &probed))
		return;
	kept = probed_kept(nfs, event->host, probed.send_cq, probed.endpoints.device);
	if (kept && kept->endpoints.qp_number == probed.endpoints.qp_number)
		probed.endpoints.local = kept->endpoints.local;
	transport = probed_apply(nfs, &probed, true);
	nfs_thread(nfs, event)->client.closing = transport;
	at = client_origin(nfs, transport, event->time);
	if (transport_shows_trouble(transport))
		return;
	if ((s32)event_number(event, F_STATUS) == -ECONNABORTED) {
		/* The connection manager's event could not be placed without this end's port. */
		if (nfs_thread(nfs, event)->client.intent == INTENT_FORCED)
			transport_peer_closed(nfs, transport, event->time);
	} else if (transport->post_refused) {
		at.time_ns = transport->post_refused_ns;
		signal_reason(&at, CLOSE_POST_FAILED);
		transport_lost(nfs, transport, event->time);
	} else if (event_has(event, F_CONNECTION)) {
		signal_reason(&at, event_number(event, F_HANDLE) == event_number(event, F_CONNECTION) ?
				   CLOSE_RETRANSMIT : CLOSE_REQUEST_FAILED);
		transport_lost(nfs, transport, event->time);
	}
}

/* CQ ids repeat between adapters, so the queue pair or the client must fit too. */
static bool is_link_of(const struct link *link, const struct endpoints *endpoints)
{
	if (known(link->endpoints.qp_number) && link->endpoints.device)
		return link->endpoints.qp_number == endpoints->qp_number &&
		       link->endpoints.device == endpoints->device;
	return endpoints->remote.host && link->endpoints.remote.host == endpoints->remote.host;
}

/* The stock event comes first, and has no port to tell a client's connections apart. */
static void server_closes(void *state, const struct event *event)
{
	struct endpoints endpoints = {
		.device = event_string(event, F_DEVICE), .qp_number = (u32)event_number(event, F_QP),
	};
	struct nfs *nfs = state;
	const struct listed_connection *listed =
		recording_connection(nfs->session, event->host, endpoints.device, endpoints.qp_number);
	struct link *link;

	if (listed) {
		endpoints.local = listed->local;
		endpoints.remote = listed->remote;
	}
	table_for_each_equal(link, &nfs->server.links_by_cq, by_receive_cq, event->host,
			     link_cq_key(event_cq(event), false))
		if (is_link_of(link, &endpoints))
			break;
	if (!link)
		return;
	if (!link->endpoints.remote.port && listed) {
		link->endpoints = endpoints;
		if (link->own_connection)
			link_connection(nfs, link);
	}
	if (link->post_refused)
		link_fail(nfs, link, link->post_refused_ns, SIGNAL_OTHER_CAUSE, CAUSE_POST_FAILED,
			  "the server disconnected because %s", further_causes[CLOSE_POST_FAILED].phrase);
	if (link->detached_generation != link->generation)
		link_server_closed(nfs, link, event);
}

/* Failed completions, and the server's queue pairs, have stock events. */
void nfs_on_qp_trouble(void *state, const struct qp_trouble *trouble)
{
	const struct event *event = trouble->event;
	struct probed_transport *kept;
	struct transport *transport;
	struct signal_origin at;
	struct nfs *nfs = state;

	if (trouble->is_completion || nfs->hosts[event->host].has_own_transports)
		return;
	kept = probed_kept(nfs, event->host, trouble->send_cq, trouble->device);
	if (kept)
		probed_apply(nfs, kept, true);
	transport_for_each_to(transport, nfs, event->host, &trouble->remote)
		if (transport->connected && transport->connection->qp_number == trouble->qp_number &&
		    transport->connection->client_device == trouble->device)
			break;
	at = client_origin(nfs, transport, event->time);
	if (transport)
		signal_printf(&at, SIGNAL_OTHER_CAUSE, CAUSE_QP_ERROR,
			      "the client's queue pair reported %s", qp_event_name(trouble->status));
}

#define QP_FIELDS	NUMBER("recv_cq_id", F_CQ), NUMBER("qp_num", F_QP), STRING("device", F_DEVICE)
#define CLIENT_FIELDS \
	QP_FIELDS, PEER_FIELDS, NUMBER("send_cq_id", F_SEND_CQ), NUMBER("next_xid", F_XID), \
	NUMBER("connect_status", F_STATUS)

static const struct event_spec specs[] = {
	{ PROBE_SYSTEM, "probe_xprt_state", client_state, PROFILE_DEFAULT, { CLIENT_FIELDS } },
	{ PROBE_SYSTEM, "probe_xprt_close", client_closes, PROFILE_DEFAULT, { CLIENT_FIELDS } },
	{ PROBE_SYSTEM, "probe_xprt_drop", client_closes, PROFILE_DEFAULT,
	  { CLIENT_FIELDS, NUMBER("cookie", F_CONNECTION), NUMBER("sender_cookie", F_HANDLE) } },
	{ PROBE_SYSTEM, "probe_svc_close", server_closes, PROFILE_DEFAULT, { QP_FIELDS } },
	{}
};

const struct event_family nfs_probed_events = {
	.coverage = { .protocol = PROTOCOL_NFS, .adds = "which connection closed, and why" },
	.specs = specs,
};
