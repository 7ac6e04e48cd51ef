// SPDX-License-Identifier: GPL-2.0
/* The server's events about accepts, failed completions and disconnects. */
#include <stdio.h>

#include "protocol/nfs/handlers/server.h"

void completion_fails(void *state, const struct event *event)
{
	s64 status = event_number(event, F_STATUS);
	bool receive = strcmp(completion_subject(event), "Receive") == 0;
	struct call *call = receive ? NULL : call_take_awaited(state, event);
	struct link *link = call ? call_link(state, call) :
			    link_of_cq(state, event->host, event_cq(event), event->time);

	/* Completions with no id are taken in order, and this connection's never will be. */
	if (!event_has(event, F_CQ))
		receives_forget(state, event->host);
	else if (receive)
		cq_closes(state, event->host, event_cq(event), event->time);
	/* A peer that has sent nothing but a bad header is no client, and has been reported. */
	if (!link && status != WC_FLUSHED &&
	    event_cid(event) != server_host(state, event->host)->error_reply)
		link_hold_error(state, event);
	if (link && (!call || call->generation == link->generation)) {
		link->flushed |= !known(link->ended_ns);
		if (status == WC_FLUSHED) {
			link_flushed(state, link, call, event);
		} else {
			char victim[32] = "";

			if (call)
				snprintf(victim, sizeof(victim), ", for xid 0x%08x", call->xid);
			link_fail(state, link, event->time, SIGNAL_COMPLETION_ERROR,
				  completion_cause(status), "%s on a server %s%s",
				  wc_status_name(status), completion_subject(event), victim);
		}
	}
	if (!call)
		return;
	call_touch(state, call, event);
	if (!known(call->ended_ns)) {
		call->dropped = true;
		call_end(state, call, event->time);
	}
}

bool completion_succeeded(struct nfs *nfs, const struct event *event)
{
	struct server_host *host = server_host(nfs, event->host);

	if (event_number(event, F_STATUS) != WC_SUCCESS) {
		completion_fails(nfs, event);
		return false;
	}
	if (host->needs_status && !event_has(event, F_STATUS) && !host->lacks_status) {
		struct signal_origin at = link_origin(nfs, NULL, event->time);

		host->lacks_status = true;
		signal_printf(&at, SIGNAL_BLIND_SPOT, CAUSE_UNKNOWN_FORMAT,
			      "%s has no status that can be read, so this is unknown: %s",
			      event->name, event->spec->tells);
	}
	return true;
}

static struct link *link_of_peer(struct nfs *nfs, const struct event *event)
{
	struct address client;

	event_address(event, F_PEER, &client);
	return link_of_client(nfs, event->host, &client);
}

static void qp_fails(void *state, const struct event *event)
{
	struct link *link = link_of_peer(state, event);

	if (!link || !is_fatal_qp_event(event_number(event, F_EVENT)))
		return;
	link_fail(state, link, event->time, SIGNAL_OTHER_CAUSE, CAUSE_QP_ERROR,
		  "the server's queue pair reported %s",
		  qp_event_name(event_number(event, F_EVENT)));
}

static void loses_device(void *state, const struct event *event)
{
	struct link *link = link_of_peer(state, event);

	if (!link)
		return;
	link->endpoints.device = event_string(event, F_DEVICE);
	link_device_removed(state, link, event);
}

static void gets_cm_event(void *state, const struct event *event)
{
	struct link *link = link_of_peer(state, event);

	if (link && event_number(event, F_EVENT) == CM_DISCONNECTED)
		link_peer_closed(state, link, event);
	else if (link && event_number(event, F_EVENT) == CM_DEVICE_REMOVAL)
		link_device_removed(state, link, event);
}

static void frees(void *state, const struct event *event)
{
	struct link *link = link_of_peer(state, event);

	if (link)
		link_released(state, link, event);
}

static void post_fails(void *state, const struct event *event)
{
	s32 avail = event_number(event, F_COUNT), depth = event_number(event, F_CREDITS);
	s32 error = event_number(event, F_STATUS);
	struct call *call = call_of_thread(state, event);
	struct link *link = call ? call_link(state, call) :
			    event_has(event, F_CQ) ?
			    link_of_cq(state, event->host, event_cq(event), event->time) :
			    link_of_peer(state, event);
	struct signal_origin at = link_origin(state, link, event->time);

	if (link && !known(link->ended_ns) && !link->post_refused &&
	    strstr(event->spec->name, "_post_")) {
		link->post_refused = true;
		link->post_refused_ns = event->time;
	}
	if (depth > 0 && avail > depth)
		signal_printf(&at, SIGNAL_POST_FAILED, CAUSE_QUEUE_ACCOUNTING,
			      "%s: %s, while the server counted %d free slots in a queue of %d",
			      event->spec->name, errno_name(error), avail, depth);
	else if (strstr(event->spec->name, "_post_"))
		signal_post_failed(&at, event->spec->name, error);
	else
		signal_printf(&at, SIGNAL_POST_FAILED, CAUSE_REFUSED,
			      "%s: the server could not allocate or map memory for a transfer",
			      event->spec->name);
}

static void accept_fails(void *state, const struct event *event)
{
	struct signal_origin at = link_origin(state, NULL, event->time);
	bool has_error = event_has(event, F_STATUS);
	struct address client;

	event_address(event, F_PEER, &client);
	if (!server_host(state, event->host)->has_own_links)
		signal_printf(&at, SIGNAL_CONNECT_FAILED, CAUSE_NONE,
			      "the server could not accept %s (%s%s%s)",
			      client.host ? address_format(&client).text : "a client",
			      event->spec->name, has_error ? ": " : "",
			      has_error ? errno_name(event_number(event, F_STATUS)) : "");
}

/* The last CQ that a thread makes or posts to before its accept is the Receive CQ. */
static void uses_cq(void *state, const struct event *event)
{
	server_thread(state, event)->accepted_cq = event_cq(event);
}

static void accepts(void *state, const struct event *event)
{
	const char *protocol = event_string(event, F_NAME);
	struct thread *thread = nfs_thread(state, event);
	struct endpoints endpoints = ENDPOINTS_UNKNOWN;
	u32 receive_cq = server_thread(state, event)->accepted_cq;

	server_thread(state, event)->accepted_cq = NO_CQ;
	if ((protocol && strcmp(protocol, "rdma") != 0) ||
	    server_host(state, event->host)->has_own_links)
		return;
	event_address(event, F_LOCAL, &endpoints.local);
	event_address(event, F_PEER, &endpoints.remote);
	if (thread->endpoints.remote.host == endpoints.remote.host)
		endpoints = thread->endpoints;
	link_set_cqs(state, link_accept(state, event, &endpoints), receive_cq, NO_CQ);
}

static void detaches(void *state, const struct event *event)
{
	struct nfs *nfs = state;
	struct address client;
	struct link *link;

	/* A socket's client has a port here; an RDMA client never does. */
	if (!event_address(event, F_PEER, &client) || client.port)
		return;
	link = link_of_client(state, event->host, &client);
	/* Whoever stops the service closes all of a client's connections, in any order. */
	if (!link && strcmp(event_process(event) ?: "nfsd", "nfsd") != 0)
		link = link_of_client_any(state, event->host, client.host);
	/* An error that no link has claimed is of one that was never seen to carry a call. */
	if (!link && nfs->server.held_error.subject && nfs->server.held_error.host == event->host) {
		link = link_new(nfs, event->host);
		link_set_client(nfs, link, &client);
	}
	if (link)
		link_server_closed(state, link, event);
}

#define FAILURE_FIELDS	{ CID_FIELDS, STATUS_FIELDS }
#define FAILURE_TEXT	{ CID_TEXT " " STATUS_TEXT }
#define ACCEPT_FIELDS	{ STRING("addr", F_PEER), NUMBER("status", F_STATUS) }
#define OWNER_FIELDS	NUMBER("cq_id", F_CQ), ADDRESS("addr", F_PEER)
#define QUEUE_TEXT	"*sc_sq_avail={avail}/{depth} status={status}"
#define NO_MEMORY(name) \
	{ "rpcrdma", name, post_fails, PROFILE_DEFAULT, { OWNER_FIELDS }, .needs = "" }
#define FAILURE(name) \
	{ "rpcrdma", name, completion_fails, PROFILE_DEFAULT, FAILURE_FIELDS, FAILURE_TEXT, \
	  .needs = "cq_id status", .tells = "why a connection failed on the server" }

static const struct event_spec rdma_specs[] = {
	FAILURE("svcrdma_wc_recv_flush"), FAILURE("svcrdma_wc_recv_err"),
	FAILURE("svcrdma_wc_send_flush"), FAILURE("svcrdma_wc_send_err"),
	FAILURE("svcrdma_wc_read_flush"), FAILURE("svcrdma_wc_read_err"),
	FAILURE("svcrdma_wc_write_flush"), FAILURE("svcrdma_wc_write_err"),
	FAILURE("svcrdma_wc_reply_flush"), FAILURE("svcrdma_wc_reply_err"),
	{ "rpcrdma", "svcrdma_qp_error", qp_fails, PROFILE_DEFAULT,
	  { STRING("addr", F_PEER), NUMBER("event", F_EVENT) },
	  { "addr={addr} dev=* event=* ({event})" } },
	{ "rpcrdma", "svcrdma_device_removal", loses_device, PROFILE_DEFAULT,
	  { STRING("name", F_DEVICE), ADDRESS("addr", F_PEER) },
	  { "device {name} to be removed, disconnecting {addr}" } },
	{ "rpcrdma", "svcrdma_sq_post_err", post_fails, PROFILE_DEFAULT,
	  { OWNER_FIELDS, NUMBER("avail", F_COUNT), NUMBER("depth", F_CREDITS),
	    NUMBER("status", F_STATUS) },
	  { "cq.id={cq_id} " QUEUE_TEXT, "addr={addr} " QUEUE_TEXT }, .needs = "status" },
	{ "rpcrdma", "svcrdma_rq_post_err", post_fails, PROFILE_DEFAULT,
	  { OWNER_FIELDS, NUMBER("status", F_STATUS) }, .needs = "status" },
	NO_MEMORY("svcrdma_dma_map_err"), NO_MEMORY("svcrdma_dma_map_rw_err"),
	NO_MEMORY("svcrdma_dma_map_rwctx"), NO_MEMORY("svcrdma_no_rwctx_err"),
	NO_MEMORY("svcrdma_rwctx_empty"),
	{ "rpcrdma", "svcrdma_post_recv", uses_cq, PROFILE_FULL,
	  { NUMBER("cq_id", F_CQ) }, { "cq.id={cq_id}" }, .needs = "" },
	{ "rpcrdma", "svcrdma_pd_err", accept_fails, PROFILE_DEFAULT, ACCEPT_FIELDS },
	{ "rpcrdma", "svcrdma_qp_err", accept_fails, PROFILE_DEFAULT, ACCEPT_FIELDS },
	{ "rpcrdma", "svcrdma_fabric_err", accept_fails, PROFILE_DEFAULT, ACCEPT_FIELDS },
	{ "rpcrdma", "svcrdma_initdepth_err", accept_fails, PROFILE_DEFAULT, ACCEPT_FIELDS },
	{ "rpcrdma", "svcrdma_accept_err", accept_fails, PROFILE_DEFAULT, ACCEPT_FIELDS },
	/* 5.4 and RHEL 8.3. */
	{ "rpcrdma", "svcrdma_xprt_accept", accepts, PROFILE_DEFAULT, { ADDRESS("addr", F_PEER) } },
	{ "rpcrdma", "svcrdma_xprt_fail", accept_fails, PROFILE_DEFAULT,
	  { STRING("addr", F_PEER) } },
	{ "rpcrdma", "svcrdma_xprt_free", frees, PROFILE_DEFAULT, { ADDRESS("addr", F_PEER) } },
	{ "rpcrdma", "svcrdma_cm_event", gets_cm_event, PROFILE_DEFAULT,
	  { STRING("addr", F_PEER), NUMBER("event", F_EVENT) },
	  { "addr={addr} event=* ({event}/" } },
	{}
};

const struct event_family nfs_link_rdma_events = {
	.coverage.protocol = PROTOCOL_NFS,
	.proves_rdma = true,
	.specs = rdma_specs,
};

/* Up to 5.15, and in RHEL 8, the client is "addr". */
#define CLIENT_FIELDS	ADDRESS("client", F_PEER), ADDRESS("addr", F_PEER)

static const struct event_spec rpc_specs[] = {
	{ "sunrpc", "svc_xprt_accept", accepts, PROFILE_DEFAULT,
	  { ADDRESS("server", F_LOCAL), CLIENT_FIELDS, STRING("protocol", F_NAME) },
	  .needs = "client|addr protocol", .tells = "when the server accepted a connection" },
	{ "sunrpc", "svc_xprt_detach", detaches, PROFILE_DEFAULT, { CLIENT_FIELDS },
	  .tells = "who closed a connection on the server" },
	{ "rdma_core", "cq_alloc", uses_cq, PROFILE_DEFAULT,
	  { NUMBER("cq_id", F_CQ) }, { "cq.id={cq_id}" }, .needs = "" },
	{}
};

const struct event_family nfs_link_rpc_events = {
	.coverage.protocol = PROTOCOL_NFS,
	.specs = rpc_specs,
};
