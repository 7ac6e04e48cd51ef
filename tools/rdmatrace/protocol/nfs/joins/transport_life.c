// SPDX-License-Identifier: GPL-2.0
/*
 * The ways in which a client's transport connects, fails to, and ends.
 *
 * A stock disconnect does not say why it happened, so the events just before it decide.
 * After xprt_destroy it is an unmount, and after an idle timer an orderly close. With
 * ECONNABORTED the server hung up. Otherwise it is a loss if something forced it, a
 * completion had failed, or calls were in flight.
 *
 * Example: xprt_timer, xprt_disconnect_force, xprtrdma_disconnect is a loss with the
 * cause rpc_timeout. With no xprt_timer and no failure before it, the cause is
 * local_request, and names the process that forced it.
 */
#include <errno.h>
#include <stdio.h>

#include "lib/units.h"
#include "protocol/nfs/joins/client.h"

/* The least that a mount's timeo can be. */
#define TIMEOUT_MIN_NS	(100 * NSEC_PER_MSEC)
/* A disconnect follows its cause, and rpcrdma's event follows sunrpc's, within this. */
#define FOLLOWS_NS	NSEC_PER_SEC

void transport_signal(struct nfs *nfs, const struct transport *transport, s64 time_ns,
		      enum signal_kind kind, const char *detail)
{
	struct signal_origin at = client_origin(nfs, transport, time_ns);

	signal_plain(&at, kind, detail);
}

static void report_forced_close(struct nfs *nfs, unsigned int host)
{
	struct forced_close *forced = &client_host(nfs, host)->forced;
	struct signal_origin at = client_origin(nfs, forced->transport, forced->time_ns);

	if (!forced->transport)
		return;
	/* A worker only reacts, here to an error or a timeout that the trace lacks. */
	if (!is_kernel_worker(forced->process))
		signal_printf(&at, SIGNAL_OTHER_CAUSE, CAUSE_LOCAL_REQUEST,
			      "%s (pid %d) on the client asked to disconnect",
			      forced->process ? forced->process : "a process", forced->pid);
	*forced = (struct forced_close){};
}

void transport_connected(struct nfs *nfs, struct transport *transport, s64 time_ns)
{
	struct client_host *host = client_host(nfs, transport->host);

	if (host->forced.transport == transport)
		report_forced_close(nfs, transport->host);
	if (host->draining == transport)
		host->draining = NULL;
	host->connects++;
	transport->connected = true;
	transport->connected_ns = time_ns;
	transport->connecting = false;
	transport->closing = false;
	transport->flushed = false;
	transport->reply_overdue = false;
	transport->post_refused = false;
	transport->session_id = 0;
	transport->server_failed_first = false;
	transport->maybe_closed.set = false;
	transport_set_send_cq(nfs, transport, NO_CQ);
	transport_signal(nfs, transport, time_ns, SIGNAL_CONNECTED, "");
}

static void start_draining(struct nfs *nfs, struct transport *transport, s64 time_ns)
{
	client_host(nfs, transport->host)->draining = transport;
	client_host(nfs, transport->host)->draining_ns = time_ns;
}

void transport_connect_failed(struct nfs *nfs, struct transport *transport, s64 time_ns, int error,
			      const char *step)
{
	struct signal_origin at = client_origin(nfs, transport, time_ns);
	s64 reason = transport->reject_reason;

	transport->connecting = false;
	transport->reject_reason = UNKNOWN;
	start_draining(nfs, transport, time_ns);
	if (known(reason) || error == -ECONNREFUSED)
		signal_plain(&at, SIGNAL_CONNECT_REJECTED,
			     known(reason) ? reject_reason_text(reason) :
					     "the reason was not recorded");
	else
		signal_printf(&at, SIGNAL_CONNECT_FAILED, CAUSE_NONE, "%s%s%s", errno_name(error),
			      step ? " at " : "", step ? step : "");
}

void transport_lost(struct nfs *nfs, struct transport *transport, s64 time_ns)
{
	start_draining(nfs, transport, time_ns);
	transport_signal(nfs, transport, time_ns, SIGNAL_LOST,
			 describe_in_flight(nfs, transport, time_ns).text);
}

void transport_closed(struct nfs *nfs, struct transport *transport, s64 time_ns, bool for_good)
{
	if (for_good)
		transport_destroy(nfs, transport);
	start_draining(nfs, transport, time_ns);
	transport_signal(nfs, transport, time_ns, SIGNAL_CLOSED, "");
}

void transport_peer_closed(struct nfs *nfs, struct transport *transport, s64 time_ns)
{
	/* A server whose queue pair has failed hangs up too, but that is no cause. */
	if (!transport->server_failed_first)
		transport_signal(nfs, transport, time_ns, SIGNAL_PEER_CLOSED,
				 "the client was disconnected by the server");
	transport_lost(nfs, transport, time_ns);
}

void transport_device_removed(struct nfs *nfs, struct transport *transport, s64 time_ns)
{
	struct signal_origin at = client_origin(nfs, transport, time_ns);

	signal_device_removed(&at, transport->connection->client_device);
	transport_lost(nfs, transport, time_ns);
}

void transport_completion_failed(struct nfs *nfs, struct transport *transport,
				 const struct failed_wr *completion)
{
	struct signal_origin at = client_origin(nfs, transport, completion->time_ns);

	signal_printf(&at, SIGNAL_COMPLETION_ERROR, completion_cause(completion->status), "%s",
		      describe_failed_completion(transport, completion).text);
	transport_lost(nfs, transport, completion->time_ns);
}

void transport_place_error(struct nfs *nfs, unsigned int host, struct transport *transport)
{
	struct unplaced_error *error = &client_host(nfs, host)->error;

	if (error->likeliest)
		transport_completion_failed(nfs, transport ? transport : error->likeliest,
					    &error->completion);
	error->likeliest = NULL;
}

void transport_disconnected(struct nfs *nfs, struct transport *transport, s64 time_ns,
			    enum close_intent intent, int status)
{
	bool lost;

	if (intent != INTENT_DESTROY && intent != INTENT_IDLE)
		transport_place_error(nfs, transport->host, transport);
	lost = transport->connection->state == CONNECTION_LOST;
	transport->connected = false;
	transport->maybe_closed.set = false;
	if (intent == INTENT_DESTROY || (intent == INTENT_IDLE && !lost)) {
		transport_closed(nfs, transport, time_ns, intent == INTENT_DESTROY);
	} else if (status == -ECONNABORTED && !transport->closing) {
		transport_peer_closed(nfs, transport, time_ns);
	} else if (status == -ENODEV && !lost) {
		transport_device_removed(nfs, transport, time_ns);
	} else if (intent == INTENT_FORCED || lost || transport->in_flight) {
		forced_close_claim(nfs, transport);
		transport_lost(nfs, transport, time_ns);
	} else {
		/* Without the sunrpc events, idleness is the only sign of good order. */
		transport_closed(nfs, transport, time_ns, false);
	}
}

void transport_was_the_one_closed(struct nfs *nfs, struct transport *transport, s64 time_ns)
{
	struct maybe_closed close = transport->maybe_closed;
	struct transport *sibling;

	transport_for_each_to(sibling, nfs, transport->host, &transport->connection->server)
		sibling->maybe_closed.set = false;
	transport_disconnected(nfs, transport, time_ns, close.intent, close.status);
}

/* RPC over RDMA may not send a call twice on one connection, so a timeout ends it. */
void transport_rpc_timed_out(struct nfs *nfs, struct rpc *rpc, s64 time_ns)
{
	char detail[DETAIL_MAX];

	rpc->timed_out = true;
	if (!rpc->transport || !known(rpc->sent_ns))
		return;
	rpc->transport->reply_overdue = true;
	snprintf(detail, sizeof(detail),
		 "the client disconnected because %s xid 0x%08x timed out after %s",
		 rpc->op ? rpc->op : "RPC", rpc->xid, format_duration(time_ns - rpc->sent_ns).text);
	session_signal(nfs->session, &(struct signal){
		.kind = SIGNAL_OTHER_CAUSE,
		.cause = CAUSE_RPC_TIMEOUT,
		.time_ns = time_ns,
		.since_ns = rpc->sent_ns,
		.connection = rpc->transport->connection,
		.side = SIDE_CLIENT,
		.count = 1,
		.detail = detail,
	});
}

void forced_close_begin(struct nfs *nfs, const struct event *event)
{
	report_forced_close(nfs, event->host);
	client_host(nfs, event->host)->forced = (struct forced_close){
		.peer = event_peer(event),
		.process = event_process(event),
		.pid = event->pid,
		.time_ns = event->time,
	};
}

bool forced_close_claim(struct nfs *nfs, struct transport *transport)
{
	struct forced_close *forced = &client_host(nfs, transport->host)->forced;

	if (!forced->peer.host || forced->transport ||
	    !same_address(&forced->peer, &transport->connection->server))
		return false;
	forced->transport = transport;
	return true;
}

/*
 * Where xprt_timer was not recorded, a timeout looks like any forced
 * disconnect, until that thread goes on with the task that got no reply.
 */
void forced_close_explain(struct nfs *nfs, struct rpc *rpc, const struct event *event)
{
	struct forced_close *forced = &client_host(nfs, event->host)->forced;

	if (forced->pid != event->pid || !forced->peer.host || !rpc->in_flight ||
	    known(rpc->answered_ns) || forced->time_ns - rpc->sent_ns < TIMEOUT_MIN_NS ||
	    event->time - forced->time_ns > TIMEOUT_MIN_NS)
		return;
	transport_rpc_timed_out(nfs, rpc, forced->time_ns);
	*forced = (struct forced_close){};
}

struct transport *transport_likeliest_to_close(struct nfs *nfs, unsigned int host,
					       const struct address *peer, enum close_intent intent)
{
	struct transport *transport, *best = NULL;
	s64 best_ns = INT64_MAX;

	transport_for_each_to(transport, nfs, host, peer) {
		s64 sent_ns = transport->sent ? transport->sent->sent_ns : INT64_MAX;

		if (!transport->connected || (intent == INTENT_IDLE && transport->in_flight))
			continue;
		if (transport_shows_trouble(transport))
			return transport;
		if (!best || (intent == INTENT_FORCED ? sent_ns < best_ns : sent_ns > best_ns)) {
			best = transport;
			best_ns = sent_ns;
		}
	}
	return best;
}

void sunrpc_close_apply(struct nfs *nfs, unsigned int host)
{
	struct sunrpc_close *close = &client_host(nfs, host)->close;
	struct transport *transport;

	if (!close->intent)
		return;
	transport = transport_likeliest_to_close(nfs, host, &close->peer, close->intent);
	if (!transport && close->intent == INTENT_FORCED)
		transport = transport_new(nfs, host, &close->peer);
	if (transport)
		transport_disconnected(nfs, transport, close->time_ns, close->intent, 0);
	close->intent = INTENT_UNKNOWN;
}

void transports_settle(struct nfs *nfs, s64 settled_ns)
{
	for (unsigned int i = 0; i < session_host_count(nfs->session); i++) {
		const struct client_host *host = client_host(nfs, i);

		if (host->forced.transport && host->forced.time_ns < settled_ns - TIMEOUT_MIN_NS)
			report_forced_close(nfs, i);
		if (host->close.intent && host->close.time_ns < settled_ns - FOLLOWS_NS)
			sunrpc_close_apply(nfs, i);
		if (host->error.likeliest &&
		    host->error.completion.time_ns < settled_ns - FOLLOWS_NS)
			transport_place_error(nfs, i, NULL);
	}
}
