// SPDX-License-Identifier: GPL-2.0
/* The server's events about accepts, failed completions and disconnects. */
#include <errno.h>
#include <stdio.h>

#include "protocol/nfs/handlers/handlers.h"

static void completion_fails(void *state, const struct event *event)
{
	s64 status = event_number(event, F_STATUS);
	struct call *call = call_take_awaited(state, event);
	struct link *link = call ? call_link(state, call) :
			    link_of_cq(state, event->host, event_number(event, F_CQ));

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

static void qp_fails(void *state, const struct event *event)
{
	struct address client;
	struct link *link;

	event_address(event, F_PEER, &client);
	link = link_of_client(state, event->host, &client);
	if (!link || !is_fatal_qp_event(event_number(event, F_EVENT)))
		return;
	link_fail(state, link, event->time, SIGNAL_OTHER_CAUSE, CAUSE_QP_ERROR,
		  "the server's queue pair reported %s", qp_event_name(event_number(event, F_EVENT)));
}

static void loses_device(void *state, const struct event *event)
{
	const char *device = event_string(event, F_DEVICE);
	struct nfs *nfs = state;
	struct address client;
	struct link *link;

	event_address(event, F_PEER, &client);
	link = link_of_client(nfs, event->host, &client);
	if (!link)
		return;
	link->endpoints.device = device;
	link_device_removed(nfs, link, event);
}

static void post_fails(void *state, const struct event *event)
{
	struct call *call = call_of_thread(state, event);
	struct signal_origin at = link_origin(state, call ? call_link(state, call) : NULL,
					      event->time);

	signal_post_failed(&at, event->spec->name, (s32)event_number(event, F_STATUS));
}

static void accept_fails(void *state, const struct event *event)
{
	const char *client = event_string(event, F_PEER);
	struct nfs *nfs = state;

	if (!nfs->hosts[event->host].server.has_own_links)
		nfs_signal(nfs, event, NULL, SIDE_SERVER,
			   (struct signal){ .kind = SIGNAL_CONNECT_FAILED },
			   "the server could not accept %s (%s: %s)", client ? client : "a client",
			   event->spec->name, errno_name(event_number(event, F_STATUS)));
}

static void accepts(void *state, const struct event *event)
{
	const char *protocol = event_string(event, F_NAME);
	struct thread *thread = nfs_thread(state, event);
	struct endpoints endpoints = ENDPOINTS_UNKNOWN;
	struct nfs *nfs = state;

	if (!protocol || strcmp(protocol, "rdma") != 0 || nfs->hosts[event->host].server.has_own_links)
		return;
	event_address(event, F_LOCAL, &endpoints.local);
	event_address(event, F_PEER, &endpoints.remote);
	if (thread->endpoints.remote.host == endpoints.remote.host)
		endpoints = thread->endpoints;
	link_accept(nfs, event, &endpoints);
}

static void detaches(void *state, const struct event *event)
{
	struct address client;
	struct link *link;

	/* A socket's client has a port here; an RDMA client never does. */
	if (!event_address(event, F_PEER, &client) || client.port)
		return;
	link = link_of_client(state, event->host, &client);
	if (link)
		link_server_closed(state, link, event);
}

#define FAILURE_FIELDS	{ CID_FIELDS, STATUS_FIELDS }
#define FAILURE_TEXT	{ CID_TEXT " " STATUS_TEXT }
#define ACCEPT_FIELDS	{ STRING("addr", F_PEER), NUMBER("status", F_STATUS) }
#define FAILURE(name) \
	{ "rpcrdma", name, completion_fails, PROFILE_DEFAULT, FAILURE_FIELDS, FAILURE_TEXT }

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
	  { NUMBER("status", F_STATUS) } },
	{ "rpcrdma", "svcrdma_rq_post_err", post_fails, PROFILE_DEFAULT,
	  { NUMBER("status", F_STATUS) } },
	{ "rpcrdma", "svcrdma_pd_err", accept_fails, PROFILE_DEFAULT, ACCEPT_FIELDS },
	{ "rpcrdma", "svcrdma_qp_err", accept_fails, PROFILE_DEFAULT, ACCEPT_FIELDS },
	{ "rpcrdma", "svcrdma_fabric_err", accept_fails, PROFILE_DEFAULT, ACCEPT_FIELDS },
	{ "rpcrdma", "svcrdma_initdepth_err", accept_fails, PROFILE_DEFAULT, ACCEPT_FIELDS },
	{ "rpcrdma", "svcrdma_accept_err", accept_fails, PROFILE_DEFAULT, ACCEPT_FIELDS },
	{}
};

const struct event_family nfs_link_rdma_events = {
	.coverage.protocol = PROTOCOL_NFS,
	.proves_rdma = true,
	.specs = rdma_specs,
};

static const struct event_spec rpc_specs[] = {
	{ "sunrpc", "svc_xprt_accept", accepts, PROFILE_DEFAULT,
	  { ADDRESS("server", F_LOCAL), ADDRESS("client", F_PEER), STRING("protocol", F_NAME) } },
	{ "sunrpc", "svc_xprt_detach", detaches, PROFILE_DEFAULT, { ADDRESS("client", F_PEER) } },
	{}
};

const struct event_family nfs_link_rpc_events = {
	.coverage.protocol = PROTOCOL_NFS,
	.specs = rpc_specs,
};
