// SPDX-License-Identifier: GPL-2.0
/*
 * How the server's connections open and end. The server cannot tell an unmount
 * from a client that gave up, so it calls a connection lost only on an error,
 * or when a call on it was left without its reply.
 */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "protocol/nfs/client.h"
#include "protocol/nfs/server.h"

/* The server may learn of an end long after the client has moved on. */
static bool is_outdated(const struct link *link)
{
	const struct connection *connection = link->transport ? link->transport->connection : NULL;

	return connection && (connection->reconnects != link->reconnects_at_join ||
			      connection->state == CONNECTION_CLOSED);
}

void link_symptom(struct nfs *nfs, struct link *link, const struct event *event,
		  struct signal signal, const char *detail, ...)
{
	char text[DETAIL_MAX];
	va_list args;

	if (is_outdated(link))
		return;
	va_start(args, detail);
	vsnprintf(text, sizeof(text), detail, args);
	va_end(args);
	nfs_signal(nfs, event, link_connection(nfs, link), SIDE_SERVER, signal, "%s", text);
}

void link_end(struct nfs *nfs, struct link *link, s64 time_ns, bool lost)
{
	struct event at = { .time = min_known(link->ended_ns, time_ns) };

	if (link->lost || (known(link->ended_ns) && !lost))
		return;
	link->ended_ns = at.time;
	link->lost = lost;
	calls_strand(nfs, link);
	if (lost && link->peer_closed && !link->transport)
		link_symptom(nfs, link, &at, (struct signal){ .kind = SIGNAL_PEER_CLOSED },
			     "the client disconnected");
	if (lost)
		link_symptom(nfs, link, &at, (struct signal){ .kind = SIGNAL_LOST }, "%s", "");
	else if (link->own_connection)
		link_symptom(nfs, link, &at, (struct signal){ .kind = SIGNAL_CLOSED }, "%s", "");
}

/* Where the client is recorded, it knows better whether it meant to close. */
static bool client_decides(const struct link *link)
{
	return link->transport &&
	       (link->peer_closed || link->transport->closing || !link->transport->connected);
}

static void end_unless_idle(struct nfs *nfs, struct link *link, const struct event *event)
{
	if (!known(link->ended_ns))
		link_end(nfs, link, event->time,
			 !client_decides(link) && calls_running_on(nfs, link));
}

/* A client whose recording has stopped may have had its replies since. */
static bool client_waits(const struct nfs *nfs, const struct transport *transport, s64 time_ns)
{
	return transport && transport->in_flight &&
	       session_host_end_ns(nfs->session, transport->host) >= time_ns;
}

/*
 * No call is running before it is decoded, or once its reply is posted. A client whose
 * Send was acknowledged sees no error then, so the server's flush is the only sign.
 */
static bool flush_cuts_off_call(const struct nfs *nfs, const struct link *link,
				const struct call *flushed, s64 time_ns)
{
	return link->flushed && !link->peer_closed && !client_decides(link) &&
	       (flushed || client_waits(nfs, link->transport, time_ns));
}

void link_peer_closed(struct nfs *nfs, struct link *link, const struct event *event)
{
	if (known(link->ended_ns))
		return;
	link->peer_closed = true;
	end_unless_idle(nfs, link, event);
}

void link_server_closed(struct nfs *nfs, struct link *link, const struct event *event)
{
	const char *process = event_process(event);

	link->detached_generation = link->generation;
	if (link->flushed && !link->peer_closed && link->transport && !is_outdated(link))
		link->transport->server_failed_first = true;
	if (known(link->ended_ns))
		return;

	/* An nfsd thread closes what others have asked it to; anyone else is the one asking. */
	if (process && strcmp(process, "nfsd") != 0)
		link_symptom(nfs, link, event,
			     (struct signal){ .kind = SIGNAL_OTHER_CAUSE,
					      .cause = CAUSE_PEER_CLOSED },
			     "%s (pid %d) on the server closed the connection", process,
			     event->pid);
	end_unless_idle(nfs, link, event);
}

void link_device_removed(struct nfs *nfs, struct link *link, const struct event *event)
{
	const char *device = link->endpoints.device;

	link_symptom(nfs, link, event, (struct signal){ .kind = SIGNAL_DEVICE_REMOVED },
		     "the server's device%s%s was removed", device ? " " : "",
		     device ? device : "");
	link_end(nfs, link, event->time, true);
}

static void link_flushes(struct nfs *nfs, struct link *link, const struct call *call,
			 const struct event *event)
{
	bool cut_off = flush_cuts_off_call(nfs, link, call, event->time);
	struct event first = { .time = min_known(link->ended_ns, event->time) };
	struct signal flush = { .kind = SIGNAL_FLUSH };

	if (link->transport || link->lost || cut_off || calls_running_on(nfs, link)) {
		for (; link->idle_flushes; link->idle_flushes--)
			link_symptom(nfs, link, &first, flush, "%s", "");
		link_symptom(nfs, link, event, flush, "%s", "");
	} else {
		link->idle_flushes++;
	}
	if (cut_off)
		link_end(nfs, link, event->time, true);
	end_unless_idle(nfs, link, event);
}

static void completion_fails(void *state, const struct event *event)
{
	s64 status = event_number(event, F_STATUS);
	struct call *call = call_take_awaited(state, event);
	struct link *link = call ? call_link(state, call) :
			    link_of_cq(state, event->host, event_number(event, F_CQ));

	if (link && (!call || call->generation == link->generation)) {
		link->flushed |= !known(link->ended_ns);
		if (status == WC_FLUSHED) {
			link_flushes(state, link, call, event);
		} else {
			char victim[32] = "";

			if (call)
				snprintf(victim, sizeof(victim), ", for xid 0x%08x", call->xid);
			link_symptom(state, link, event,
				     (struct signal){ .kind = SIGNAL_COMPLETION_ERROR,
						      .cause = completion_cause(status) },
				     "%s on a server %s%s", wc_status_name(status),
				     completion_subject(event), victim);
			link_end(state, link, event->time, true);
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
	link_symptom(state, link, event,
		     (struct signal){ .kind = SIGNAL_OTHER_CAUSE, .cause = CAUSE_QP_ERROR },
		     "the server's queue pair reported %s",
		     qp_event_name(event_number(event, F_EVENT)));
	link_end(state, link, event->time, true);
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
	s32 error = (s32)event_number(event, F_STATUS);

	nfs_signal(state, event, call ? link_connection(state, call_link(state, call)) : NULL,
		   SIDE_SERVER,
		   (struct signal){ .kind = SIGNAL_POST_FAILED,
				    .cause = error == -ENOMEM ? CAUSE_QUEUE_FULL : CAUSE_REFUSED },
		   "%s: %s", event->spec->name, errno_name(error));
}

static void accept_fails(void *state, const struct event *event)
{
	const char *client = event_string(event, F_PEER);
	struct nfs *nfs = state;

	if (!nfs->hosts[event->host].has_own_links)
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

	if (!protocol || strcmp(protocol, "rdma") != 0 || nfs->hosts[event->host].has_own_links)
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
