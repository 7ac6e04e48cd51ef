// SPDX-License-Identifier: GPL-2.0
/* The client's events about connects, failed completions and disconnects. */
#include <errno.h>

#include "protocol/nfs/handlers/handlers.h"

#define XPRT_CONNECTED		BIT(1)
#define XPRT_CLOSE_WAIT		BIT(3)
#define STATUS_CONNECTED	1
/* The trace does not give HZ, so allow for the longest jiffy. */
#define JIFFY_MAX_NS		(10 * NSEC_PER_MSEC)

static void disconnect(struct nfs *nfs, struct transport *transport, const struct event *event,
		       enum close_intent intent, int status)
{
	bool lost = transport->connection->state == CONNECTION_LOST;

	transport->connected = false;
	transport->maybe_closed.set = false;
	if (intent == INTENT_DESTROY || (intent == INTENT_IDLE && !lost)) {
		transport_closed(nfs, transport, event, intent == INTENT_DESTROY);
	} else if (status == -ECONNABORTED && !transport->closing) {
		transport_peer_closed(nfs, transport, event);
	} else if (status == -ENODEV && !lost) {
		transport_device_removed(nfs, transport, event);
	} else if (intent == INTENT_FORCED || lost || transport->in_flight) {
		transport_was_forced(nfs, transport);
		transport_lost(nfs, transport, event);
	} else {
		/* Without the sunrpc events, idleness is the only sign of good order. */
		transport_closed(nfs, transport, event, false);
	}
}

static bool shows_trouble(const struct transport *transport)
{
	return transport->flushed || transport->closing || transport->reply_overdue ||
	       transport->connection->state == CONNECTION_LOST;
}

static void disconnects(void *state, const struct event *event)
{
	struct nfs *nfs = state;
	struct thread *thread = nfs_thread(nfs, event);
	struct transport *transport, *only = NULL;
	struct address peer = event_peer(event);
	int status = (s32)event_number(event, F_STATUS);
	enum close_intent intent = same_address(&thread->client.intent_peer, &peer) ?
				   thread->client.intent : INTENT_UNKNOWN;
	unsigned int candidates = 0;
	bool skip = thread->client.skip_disconnect, has_endpoints = thread->disconnecting;
	bool was_up = status == STATUS_CONNECTED || status == -ECONNABORTED || status == -ENODEV;

	thread->client.intent = INTENT_UNKNOWN;
	thread->client.skip_disconnect = false;
	thread->disconnecting = false;
	if (skip)
		return;

	DL_FOREACH(nfs->transports, transport) {
		if (!transport->connected || !transport_may_reach(transport, event->host, &peer))
			continue;
		only = transport;
		candidates++;
		if (shows_trouble(transport)) {
			candidates = 1;
			break;
		}
	}
	/* Or it is the clean-up after a failed connect that the trace has missed. */
	if (!was_up && intent == INTENT_UNKNOWN && !(only && shows_trouble(only)))
		return;
	if (candidates <= 1) {
		only = only ? only : transport_new(nfs, event->host, &peer);
		only->connection->server = peer;
		if (has_endpoints && same_address(&thread->endpoints.remote, &peer))
			transport_set_endpoints(only, &thread->endpoints);
		disconnect(nfs, only, event, intent, status);
		return;
	}
	/* The flushes that follow will tell which it was. */
	DL_FOREACH(nfs->transports, transport)
		if (transport->connected && transport_may_reach(transport, event->host, &peer))
			transport->maybe_closed = (struct maybe_closed){ true, intent, status };
}

static void settle_ambiguous_close(struct nfs *nfs, struct transport *closed,
				   const struct event *event)
{
	struct maybe_closed close = closed->maybe_closed;
	struct transport *transport;

	DL_FOREACH(nfs->transports, transport)
		if (transport_may_reach(transport, closed->host, &closed->connection->server))
			transport->maybe_closed.set = false;
	disconnect(nfs, closed, event, close.intent, close.status);
}

void transport_completion(void *state, const struct event *event)
{
	s64 status = event_number(event, F_STATUS);
	struct transport *transport;
	struct nfs *nfs = state;

	if (status == WC_SUCCESS)
		return;
	nfs_thread(nfs, event)->saw_failure = true;
	transport = transport_of_cq(nfs, event->host, event_number(event, F_CQ));
	if (!transport && status != WC_FLUSHED) {
		transport = transport_new(nfs, event->host, NULL);
		transport->send_cq = event_number(event, F_CQ);
	}
	/* A connect that fails flushes its Receives. */
	if (!transport || transport->connecting)
		return;

	transport->flushed = transport->connected;
	if (status == WC_FLUSHED) {
		transport_signal(nfs, transport, event, SIGNAL_FLUSH, "");
	} else {
		nfs_signal(nfs, event, transport->connection, SIDE_CLIENT,
			   (struct signal){ .kind = SIGNAL_COMPLETION_ERROR,
					    .cause = completion_cause(status) },
			   "%s", describe_failed_completion(nfs, transport, event).text);
		transport_lost(nfs, transport, event);
	}
	if (transport->maybe_closed.set)
		settle_ambiguous_close(nfs, transport, event);
}

static void starts_connect(void *state, const struct event *event)
{
	struct address peer = event_peer(event);
	struct transport *transport = transport_to_connect(state, event->host, &peer, false);
	s64 delay_ns = (u16)event_number(event, F_DELAY) * JIFFY_MAX_NS;

	/* One that cannot resolve its peer ends with no event; only the next shows it. */
	if (transport->connecting &&
	    (transport->timed_out || transport->connection->state == CONNECTION_LOST))
		nfs_signal(state, event, transport->connection, SIDE_CLIENT,
			   (struct signal){ .kind = SIGNAL_CONNECT_FAILED }, "%s",
			   transport->timed_out ? "timed out before the peer was reached" :
						  "it ended before the peer was reached");
	transport->timed_out = false;
	transport->connecting = true;
	transport->reject_reason = UNKNOWN;
	transport->receive_cq = NO_CQ;
	nfs_thread(state, event)->client.connecting = transport;
	nfs_signal(state, event, transport->connection, SIDE_CLIENT,
		   (struct signal){ .kind = SIGNAL_CONNECTING, .since_ns = event->time + delay_ns },
		   "%s", "");
}

static void ends_connect(void *state, const struct event *event)
{
	struct thread *thread = nfs_thread(state, event);
	int error = (s32)event_number(event, F_STATUS);
	struct address peer = event_peer(event);
	struct transport *transport = thread->worker_of;
	struct nfs *nfs = state;

	thread->worker_of = NULL;
	thread->client.skip_disconnect = error != 0;
	/* Our own event follows, and says more. */
	if (error && nfs->hosts[event->host].has_own_transports)
		return;
	if (!transport || !transport->connecting)
		transport = transport_to_connect(state, event->host, &peer, true);
	if (error) {
		transport_connect_failed(state, transport, event, error, NULL);
		return;
	}
	if (same_address(&thread->endpoints.remote, &peer))
		transport_set_endpoints(transport, &thread->endpoints);
	forced_close_report(nfs, event->host);
	transport_connected(state, transport, event);
	thread->client.has_connected = transport;
}

/* The one stock event that ties a CQ to a peer. */
static void posts_receives(void *state, const struct event *event)
{
	struct thread *thread = nfs_thread(state, event);
	struct transport *transport = thread->client.replied_on;
	struct address peer;

	thread->client.replied_on = NULL;
	if (transport && transport->connection->server.host)
		return;
	peer = event_peer(event);
	if (!transport && thread->client.receive_cq == NO_CQ) {
		transport = transport_connecting_to(state, event->host, &peer, true);
		thread->worker_of = transport;
	}
	thread->client.receive_cq = NO_CQ;
	if (!transport)
		return;
	transport->connection->server = peer;
	transport->receive_cq = event_number(event, F_CQ);
}

static void negotiates(void *state, const struct event *event)
{
	struct endpoints endpoints = ENDPOINTS_UNKNOWN;
	struct transport *transport;

	event_address(event, F_LOCAL, &endpoints.local);
	event_address(event, F_PEER, &endpoints.remote);
	transport = transport_connecting_to(state, event->host, &endpoints.remote, false);
	if (!transport)
		return;
	transport_set_endpoints(transport, &endpoints);
	transport->inline_receive = (u32)event_number(event, F_LENGTH);
}

static void loses_device(void *state, const struct event *event)
{
	struct transport *transport;
	struct nfs *nfs = state;
	struct address peer;

	event_address(event, F_PEER, &peer);
	DL_FOREACH(nfs->transports, transport) {
		if (!transport->connected || !transport_may_reach(transport, event->host, &peer))
			continue;
		transport->connection->client_device = event_string(event, F_DEVICE);
		transport_device_removed(nfs, transport, event);
	}
	nfs_thread(nfs, event)->saw_failure = true;
}

static void post_fails(void *state, const struct event *event)
{
	struct transport *transport = NULL;
	s32 error = (s32)event_number(event, F_STATUS);

	if (event_has(event, F_CQ))
		transport = transport_of_cq(state, event->host, event_number(event, F_CQ));
	nfs_signal(state, event, transport ? transport->connection : NULL, SIDE_CLIENT,
		   (struct signal){ .kind = SIGNAL_POST_FAILED,
				    .cause = error == -ENOMEM ? CAUSE_QUEUE_FULL : CAUSE_REFUSED },
		   "%s: %s", event->spec->name, errno_name(error));
}

static void intends(struct nfs *nfs, const struct event *event, enum close_intent intent)
{
	struct thread *thread = nfs_thread(nfs, event);

	thread->client.intent = intent;
	thread->client.intent_peer = event_peer(event);
	thread->client.skip_disconnect = false;
}

static void destroys(void *state, const struct event *event)
{
	intends(state, event, INTENT_DESTROY);
}

static void closes(void *state, const struct event *event)
{
	intends(state, event,
		event_number(event, F_STATE) & XPRT_CLOSE_WAIT ? INTENT_FORCED : INTENT_IDLE);
}

static void forces(void *state, const struct event *event)
{
	struct nfs *nfs = state;
	struct client_host *host = client_host(nfs, event->host);
	struct thread *thread = nfs_thread(nfs, event);

	/* A request on a transport that is closing or connecting starts nothing. */
	if (!thread->saw_failure && host->has_receives &&
	    (event_number(event, F_STATE) & (XPRT_CONNECTED | XPRT_CLOSE_WAIT)) == XPRT_CONNECTED) {
		forced_close_report(nfs, event->host);
		host->forced = (struct forced_close){
			.peer = event_peer(event),
			.process = event_process(event),
			.pid = event->pid,
			.time_ns = event->time,
		};
	}
	thread->saw_failure = false;
}

#define MR_COMPLETION_TEXT	"cq.id={cq_id} mr.id={completion_id} " STATUS_TEXT

static const struct event_spec rdma_specs[] = {
	{ "rpcrdma", "xprtrdma_op_connect", starts_connect, PROFILE_DEFAULT,
	  { PEER_FIELDS, NUMBER("delay", F_DELAY) }, { PEER_TEXT " delay={delay}" } },
	{ "rpcrdma", "xprtrdma_connect", ends_connect, PROFILE_DEFAULT,
	  { PEER_FIELDS, NUMBER("rc", F_STATUS) }, { PEER_TEXT " rc={rc}" } },
	{ "rpcrdma", "xprtrdma_disconnect", disconnects, PROFILE_DEFAULT,
	  { PEER_FIELDS, NUMBER("connect_status", F_STATUS) },
	  { PEER_TEXT " *status={connect_status}" } },
	{ "rpcrdma", "xprtrdma_inline_thresh", negotiates, PROFILE_DEFAULT,
	  { ADDRESS("srcaddr", F_LOCAL), ADDRESS("dstaddr", F_PEER),
	    NUMBER("inline_recv", F_LENGTH) },
	  { "{srcaddr} -> {dstaddr} neg send/recv=*/{inline_recv}," } },
	{ "rpcrdma", "xprtrdma_post_recvs", posts_receives, PROFILE_DEFAULT_STOCK,
	  { PEER_FIELDS, NUMBER("cq_id", F_CQ) }, { PEER_TEXT " cq.id={cq_id}" } },
	{ "rpcrdma", "xprtrdma_device_removal", loses_device, PROFILE_DEFAULT,
	  { STRING("name", F_DEVICE), ADDRESS("addr", F_PEER) },
	  { "device {name} to be removed, disconnecting {addr}" } },
	{ "rpcrdma", "xprtrdma_wc_send", transport_completion, PROFILE_DEFAULT,
	  { CID_FIELDS, STATUS_FIELDS }, { CID_TEXT " " STATUS_TEXT } },
	{ "rpcrdma", "xprtrdma_wc_fastreg", transport_completion, PROFILE_DEFAULT,
	  { CID_FIELDS, STATUS_FIELDS }, { MR_COMPLETION_TEXT } },
	{ "rpcrdma", "xprtrdma_wc_li", transport_completion, PROFILE_DEFAULT,
	  { CID_FIELDS, STATUS_FIELDS }, { MR_COMPLETION_TEXT } },
	{ "rpcrdma", "xprtrdma_wc_li_wake", transport_completion, PROFILE_DEFAULT,
	  { CID_FIELDS, STATUS_FIELDS }, { MR_COMPLETION_TEXT } },
	{ "rpcrdma", "xprtrdma_wc_li_done", transport_completion, PROFILE_DEFAULT,
	  { CID_FIELDS, STATUS_FIELDS }, { MR_COMPLETION_TEXT } },
	{ "rpcrdma", "xprtrdma_post_send_err", post_fails, PROFILE_DEFAULT,
	  { NUMBER("cq_id", F_CQ), NUMBER("rc", F_STATUS) }, { "*cq.id={cq_id} rc={rc}" } },
	{ "rpcrdma", "xprtrdma_post_recvs_err", post_fails, PROFILE_DEFAULT,
	  { NUMBER("cq_id", F_CQ), NUMBER("status", F_STATUS) }, { "*cq.id={cq_id} rc={status}" } },
	{ "rpcrdma", "xprtrdma_post_linv_err", post_fails, PROFILE_DEFAULT,
	  { NUMBER("status", F_STATUS) } },
	{}
};

const struct event_family nfs_transport_rdma_events = {
	.coverage.protocol = PROTOCOL_NFS,
	.proves_rdma = true,
	.specs = rdma_specs,
};

static const struct symbol transport_states[] = {
	{ "LOCKED", BIT(0) }, { "CONNECTED", XPRT_CONNECTED }, { "CONNECTING", BIT(2) },
	{ "CLOSE_WAIT", XPRT_CLOSE_WAIT }, { "BOUND", BIT(4) }, { "BINDING", BIT(5) },
	{ "CLOSING", BIT(6) }, { "OFFLINE", BIT(7) }, { "REMOVE", BIT(8) },
	{ "CONGESTED", BIT(9) }, { "CWND_WAIT", BIT(10) }, { "WRITE_SPACE", BIT(11) },
	{ "SND_IS_COOKIE", BIT(12) }, {}
};

static const struct event_spec rpc_specs[] = {
	{ "sunrpc", "xprt_destroy", destroys, PROFILE_DEFAULT, { PEER_FIELDS }, { PEER_TEXT } },
	{ "sunrpc", "xprt_disconnect_auto", closes, PROFILE_DEFAULT,
	  { PEER_FIELDS, SYMBOL("state", F_STATE, transport_states) },
	  { PEER_TEXT " state={state}" } },
	{ "sunrpc", "xprt_disconnect_force", forces, PROFILE_DEFAULT,
	  { PEER_FIELDS, SYMBOL("state", F_STATE, transport_states) },
	  { PEER_TEXT " state={state}" } },
	{}
};

const struct event_family nfs_transport_rpc_events = {
	.coverage.protocol = PROTOCOL_NFS,
	.specs = rpc_specs,
};
