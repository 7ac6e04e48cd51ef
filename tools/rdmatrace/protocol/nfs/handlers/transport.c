// SPDX-License-Identifier: GPL-2.0
/* The client's events about connects, failed completions and disconnects. */
#include <errno.h>

#include "protocol/nfs/handlers/client.h"

#define XPRT_CONNECTED		BIT(1)
#define XPRT_CLOSE_WAIT		BIT(3)
#define STATUS_CONNECTED	1
/* The trace does not give HZ, so allow for the longest jiffy. */
#define JIFFY_MAX_NS		(10 * NSEC_PER_MSEC)

static void disconnects(void *state, const struct event *event)
{
	struct nfs *nfs = state;
	struct thread *thread = nfs_thread(nfs, event);
	struct address peer = event_peer(event);
	int status = (s32)event_number(event, F_STATUS);
	enum close_intent intent = same_address(&thread->client.intent_peer, &peer) ?
				   thread->client.intent : INTENT_UNKNOWN;
	bool skip = thread->client.skip_disconnect, has_endpoints = thread->disconnecting;
	bool was_up = status == STATUS_CONNECTED || status == -ECONNABORTED || status == -ENODEV;
	struct transport *transport;
	unsigned int candidates;

	client_host(nfs, event->host)->has_rpcrdma = true;
	client_host(nfs, event->host)->close.intent = INTENT_UNKNOWN;
	thread->client.intent = INTENT_UNKNOWN;
	thread->client.skip_disconnect = false;
	thread->disconnecting = false;
	transport = thread->client.closing;
	thread->client.closing = NULL;
	candidates = skip || transport ? 0 : transport_to_close(nfs, event, &peer, &transport);
	if (skip || (transport && !transport->connected))
		return;
	/* Linux 5.4 does not say how the connection was. */
	if (!event_has(event, F_STATUS))
		was_up = transport;
	/* Or it is the clean-up after a failed connect that the trace has missed. */
	if (!was_up && intent == INTENT_UNKNOWN &&
	    !(transport && transport_shows_trouble(transport)))
		return;
	if (candidates > 1) {
		/* The flushes that follow will tell which it was. */
		transport_for_each_to(transport, nfs, event->host, &peer)
			if (transport->connected)
				transport->maybe_closed = (struct maybe_closed){ true, intent, status };
		return;
	}
	if (!transport)
		transport = transport_new(nfs, event->host, &peer);
	transport_set_peer(nfs, transport, &peer);
	transport_set_name(nfs, transport, event_transport_name(event));
	if (has_endpoints && same_address(&thread->endpoints.remote, &peer))
		transport_set_endpoints(nfs, transport, &thread->endpoints);
	transport_disconnected(nfs, transport, event->time, intent, status);
}

static void starts_connect(void *state, const struct event *event)
{
	struct address peer = event_peer(event);
	struct transport *transport = transport_to_connect(state, event, &peer, false);
	struct signal_origin at = client_origin(state, transport, event->time);
	s64 delay_ns = (u16)event_number(event, F_DELAY) * JIFFY_MAX_NS;
	u32 losses = ((struct nfs *)state)->hosts[event->host].losses;

	client_host(state, event->host)->has_rpcrdma = true;
	/* One that cannot resolve its peer ends with no event; only the next shows it. */
	if (transport->connecting && transport->connect_losses == losses &&
	    (transport->connect_overdue || transport->connection->state == CONNECTION_LOST))
		signal_plain(&at, SIGNAL_CONNECT_FAILED,
			     transport->connect_overdue ? "timed out before the peer was reached" :
							  "it ended before the peer was reached");
	transport->connect_losses = losses;
	transport->connect_overdue = false;
	transport->connecting = true;
	transport->reject_reason = UNKNOWN;
	transport_set_receive_cq(state, transport, NO_CQ);
	nfs_thread(state, event)->client.connecting = transport;
	signal_connecting(&at, event->time + delay_ns, "");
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
	/* Our own event follows, and says more; or that of an old kernel came before. */
	if ((error && nfs->hosts[event->host].has_own_transports) ||
	    client_host(nfs, event->host)->has_old_cm_events)
		return;
	if (!transport || !transport->connecting || event_has(event, F_XPRT))
		transport = transport_to_connect(nfs, event, &peer, true);
	if (error) {
		transport_connect_failed(nfs, transport, event->time, error, NULL);
		return;
	}
	if (same_address(&thread->endpoints.remote, &peer))
		transport_set_endpoints(nfs, transport, &thread->endpoints);
	transport_connected(nfs, transport, event->time);
	thread->client.has_connected = transport;
}

static void negotiates(void *state, const struct event *event)
{
	struct endpoints endpoints = ENDPOINTS_UNKNOWN;
	struct transport *transport;

	if (event_has(event, F_XPRT)) {
		transport = transport_named(state, event);
	} else {
		event_address(event, F_LOCAL, &endpoints.local);
		event_address(event, F_PEER, &endpoints.remote);
		transport = transport_connecting_to(state, event->host, &endpoints.remote, false);
		if (transport)
			transport_set_endpoints(state, transport, &endpoints);
	}
	if (transport)
		transport->inline_receive = (u32)event_number(event, F_LENGTH);
}

static void loses_device(void *state, const struct event *event)
{
	struct transport *transport;
	struct nfs *nfs = state;
	struct address peer;

	event_address(event, F_PEER, &peer);
	transport_for_each_to(transport, nfs, event->host, &peer) {
		if (!transport->connected)
			continue;
		transport->connection->client_device = event_string(event, F_DEVICE);
		transport_device_removed(nfs, transport, event->time);
	}
	nfs_thread(nfs, event)->saw_failure = true;
}

void note_intent(struct nfs *nfs, const struct event *event, enum close_intent intent)
{
	struct client_thread *thread = &nfs_thread(nfs, event)->client;

	thread->intent = intent;
	thread->intent_peer = event_peer(event);
	thread->skip_disconnect = false;
}

static void destroys(void *state, const struct event *event)
{
	note_intent(state, event, INTENT_DESTROY);
	/* A mount that failed, or had been idle, has no connection to end. */
	if (!event_has(event, F_STATE) || event_number(event, F_STATE) & XPRT_CONNECTED)
		sunrpc_closes(state, event, INTENT_DESTROY);
}

static void closes(void *state, const struct event *event)
{
	u64 flags = event_number(event, F_STATE);
	enum close_intent intent = flags & XPRT_CLOSE_WAIT ? INTENT_FORCED : INTENT_IDLE;

	note_intent(state, event, intent);
	if (flags & XPRT_CONNECTED)
		sunrpc_closes(state, event, intent);
}

static void forces(void *state, const struct event *event)
{
	struct thread *thread = nfs_thread(state, event);

	/* A request on a transport that is closing or connecting starts nothing. */
	if (!thread->saw_failure && client_host(state, event->host)->has_receives &&
	    (event_number(event, F_STATE) & (XPRT_CONNECTED | XPRT_CLOSE_WAIT)) == XPRT_CONNECTED)
		forced_close_begin(state, event);
	thread->saw_failure = false;
}

#define CONNECT_STATUS_TEXT	"*connect*status={connect_status}"

static const struct event_spec rdma_specs[] = {
	{ "rpcrdma", "xprtrdma_op_connect", starts_connect, PROFILE_DEFAULT,
	  { TRANSPORT_FIELDS, NUMBER("delay", F_DELAY) },
	  { VAST_PEER_TEXT " delay={delay}", OLD_PEER_TEXT " delay={delay}", OLD_PEER_TEXT,
	    PEER_TEXT " delay={delay}" },
	  PEER_NEEDS, "when the client tried to connect" },
	{ "rpcrdma", "xprtrdma_connect", ends_connect, PROFILE_DEFAULT,
	  { TRANSPORT_FIELDS, NUMBER("rc", F_STATUS) },
	  { VAST_PEER_TEXT " rc={rc}", OLD_PEER_TEXT ": rc={rc}", PEER_TEXT " rc={rc}" },
	  PEER_NEEDS " rc", "whether a connect failed" },
	{ "rpcrdma", "xprtrdma_disconnect", disconnects, PROFILE_DEFAULT,
	  { TRANSPORT_FIELDS, NUMBER("connect_status", F_STATUS), NUMBER("status", F_STATE) },
	  { VAST_PEER_TEXT " rc=" CONNECT_STATUS_TEXT, OLD_PEER_TEXT ": rc=" CONNECT_STATUS_TEXT,
	    OLD_PEER_TEXT ": status={status}", PEER_TEXT " rc=" CONNECT_STATUS_TEXT },
	  PEER_NEEDS " connect_status|status", "whether a connection was lost" },
	{ "rpcrdma", "xprtrdma_inline_thresh", negotiates, PROFILE_DEFAULT,
	  { ADDRESS("srcaddr", F_LOCAL), ADDRESS("dstaddr", F_PEER), NUMBER("r_xprt", F_XPRT),
	    NUMBER("inline_recv", F_LENGTH) },
	  { "{srcaddr} -> {dstaddr} neg send/recv=*/{inline_recv},",
	    "* r_xprt={r_xprt:x} neg send/recv=*/{inline_recv}," },
	  "dstaddr|r_xprt inline_recv" },
	{ "rpcrdma", "xprtrdma_device_removal", loses_device, PROFILE_DEFAULT,
	  { STRING("name", F_DEVICE), ADDRESS("addr", F_PEER) },
	  { "device {name} to be removed, disconnecting {addr}" } },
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
	{ "sunrpc", "xprt_destroy", destroys, PROFILE_DEFAULT,
	  { PEER_FIELDS, SYMBOL("state", F_STATE, transport_states) },
	  { "*" PEER_TEXT " state={state}", "*" PEER_TEXT }, PEER_NEEDS },
	{ "sunrpc", "xprt_disconnect_auto", closes, PROFILE_DEFAULT,
	  { PEER_FIELDS, SYMBOL("state", F_STATE, transport_states) },
	  { "*" PEER_TEXT " state={state}" } },
	{ "sunrpc", "xprt_disconnect_force", forces, PROFILE_DEFAULT,
	  { PEER_FIELDS, SYMBOL("state", F_STATE, transport_states) },
	  { "*" PEER_TEXT " state={state}" } },
	{}
};

const struct event_family nfs_transport_rpc_events = {
	.coverage.protocol = PROTOCOL_NFS,
	.specs = rpc_specs,
};
