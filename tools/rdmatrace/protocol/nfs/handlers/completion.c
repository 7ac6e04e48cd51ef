// SPDX-License-Identifier: GPL-2.0
/* The client's work requests: their completions, and posts that fail. */
#include "protocol/nfs/handlers/client.h"

/* With no CQ id, the completion of a FastReg or LocalInv names only its MR. */
static struct transport *transport_of_mr(struct nfs *nfs, const struct event *event)
{
	const struct mr *mr = event_has(event, F_MR) ? mr_find(nfs, event) : NULL;

	return mr && mr->rpc ? mr->rpc->transport : NULL;
}

static void completion_fails(struct nfs *nfs, const struct event *event)
{
	struct unplaced_error *unplaced = &client_host(nfs, event->host)->error;
	struct failed_wr completion = {
		.subject = completion_subject(event),
		.time_ns = event->time,
		.status = event_number(event, F_STATUS),
		.vendor_error = event_number(event, F_VENDOR_ERR),
		.cq = client_cq(event),
		.id = event_number(event, event_has(event, F_CQ) ? F_CID : F_BUFFER),
	};
	struct transport *transport = transport_of_mr(nfs, event);
	bool flushed = completion.status == WC_FLUSHED, unsure = false;

	nfs_thread(nfs, event)->saw_failure = true;
	if (!transport)
		transport = transport_of_completion(nfs, event->host, &completion, &unsure);
	if (!transport && !flushed) {
		transport = transport_new(nfs, event->host, NULL);
		transport_set_send_cq(nfs, transport, completion.cq);
	}
	/* A connect that fails flushes its Receives. */
	if (!transport || transport->connecting)
		return;
	/* The disconnect that follows will say which of the transports it was. */
	if (unsure && !transport->maybe_closed.set && !transport_shows_trouble(transport)) {
		if (flushed)
			return;
		transport_place_error(nfs, event->host, NULL);
		*unplaced = (struct unplaced_error){ transport, completion };
		return;
	}

	transport->flushed = transport->connected;
	if (flushed)
		transport_signal(nfs, transport, event->time, SIGNAL_FLUSH, "");
	else
		transport_completion_failed(nfs, transport, &completion);
	if (transport->maybe_closed.set)
		transport_was_the_one_closed(nfs, transport, event->time);
}

static void completes(void *state, const struct event *event)
{
	if (event_number(event, F_STATUS) != WC_SUCCESS)
		completion_fails(state, event);
}

static void receives(void *state, const struct event *event)
{
	struct client_host *host = client_host(state, event->host);
	struct thread *thread;

	host->has_receives = true;
	host->has_rpcrdma = true;
	if (event_number(event, F_STATUS) != WC_SUCCESS) {
		completion_fails(state, event);
		return;
	}
	thread = nfs_thread(state, event);
	thread->client.receive = (struct receive_note){ .cq = client_cq(event) };
	thread->saw_failure = false;
}

void post_fails(void *state, const struct event *event)
{
	struct transport *transport = transport_named(state, event);
	struct rpc *rpc = rpc_find(state, event->host, event_task(event));
	struct signal_origin at;

	if (!transport && rpc && event_has(event, F_TASK))
		transport = rpc->transport;
	if (!transport && event_has(event, F_CQ))
		transport = transport_of_cq(state, event->host, client_cq(event));
	at = client_origin(state, transport, event->time);
	if (transport && !strstr(event->spec->name, "recvs")) {
		transport->post_refused = true;
		transport->post_refused_ns = event->time;
	}
	signal_post_failed(&at, event->spec->name, (s32)event_number(event, F_STATUS));
}

/*
 * The one stock event that ties a CQ, or an old kernel's transport, to a peer.
 * It comes during a connect, and with each reply: after its event, or in
 * kernels up to 5.15 before it.
 */
static void posts_receives(void *state, const struct event *event)
{
	struct thread *thread = nfs_thread(state, event);
	struct receive_note *receive = &thread->client.receive;
	struct transport *transport = receive->replied_on;
	struct address peer;

	receive->replied_on = NULL;
	if ((s32)event_number(event, F_STATUS) < 0)
		post_fails(state, event);
	if (transport && transport->connection->server.host)
		return;
	if (!transport && receive->cq != NO_CQ && !receive->reposted) {
		receive->reposted = true;
		receive->name = event_transport_name(event);
		if (client_host(state, event->host)->unknown_peers)
			receive->peer = event_peer(event);
		return;
	}
	peer = event_peer(event);
	if (!transport) {
		transport = transport_connecting_to(state, event->host, &peer, true);
		thread->worker_of = transport;
	}
	receive->cq = NO_CQ;
	if (!transport)
		return;
	transport_set_peer(state, transport, &peer);
	transport_set_receive_cq(state, transport, client_cq(event));
}

#define OLD_STATUS_TEXT	": * ({status}/{vendor_err})"
#define MR_COMPLETION(name) \
	{ "rpcrdma", name, completes, PROFILE_DEFAULT, \
	  { CID_FIELDS, STATUS_FIELDS, NUMBER("mr_id", F_MR), NUMBER("mr", F_MR) }, \
	  { "cq.id={cq_id} mr.id={completion_id} " STATUS_TEXT, \
	    "mr.id={mr_id}" OLD_STATUS_TEXT, "mr={mr:x}*" OLD_STATUS_TEXT }, \
	  "status cq_id|mr_id|mr", "whether an MR could be registered and invalidated" }

static const struct event_spec specs[] = {
	{ "rpcrdma", "xprtrdma_wc_receive", receives, PROFILE_DEFAULT,
	  { CID_FIELDS, STATUS_FIELDS, NUMBER("rep", F_BUFFER), NUMBER("cqe", F_BUFFER) },
	  { CID_TEXT " " STATUS_TEXT, "rep={rep:x} *" OLD_STATUS_TEXT,
	    "cqe={cqe:x} *" OLD_STATUS_TEXT },
	  "status cq_id|rep|cqe", "whether a Receive failed" },
	{ "rpcrdma", "xprtrdma_wc_send", completes, PROFILE_DEFAULT,
	  { CID_FIELDS, STATUS_FIELDS, NUMBER("req", F_BUFFER) },
	  { CID_TEXT " " STATUS_TEXT, "req={req:x}*" OLD_STATUS_TEXT },
	  "status cq_id|req", "whether a Send failed" },
	MR_COMPLETION("xprtrdma_wc_fastreg"),
	MR_COMPLETION("xprtrdma_wc_li"),
	MR_COMPLETION("xprtrdma_wc_li_wake"),
	MR_COMPLETION("xprtrdma_wc_li_done"),
	{ "rpcrdma", "xprtrdma_post_recvs", posts_receives, PROFILE_DEFAULT_STOCK,
	  { TRANSPORT_FIELDS, NUMBER("cq_id", F_CQ), NUMBER("status", F_STATUS) },
	  { PEER_TEXT " cq.id={cq_id}", OLD_PEER_TEXT ": *(rc {status})" },
	  PEER_NEEDS " cq_id|r_xprt", "which server a connection goes to" },
	{ "rpcrdma", "xprtrdma_post_send_err", post_fails, PROFILE_DEFAULT,
	  { NUMBER("cq_id", F_CQ), NUMBER("rc", F_STATUS) }, { "*cq.id={cq_id} rc={rc}" } },
	{ "rpcrdma", "xprtrdma_post_recvs_err", post_fails, PROFILE_DEFAULT,
	  { NUMBER("cq_id", F_CQ), NUMBER("status", F_STATUS) }, { "*cq.id={cq_id} rc={status}" } },
	{ "rpcrdma", "xprtrdma_post_linv_err", post_fails, PROFILE_DEFAULT,
	  { NUMBER("status", F_STATUS) } },
	/* Its name up to Linux 5.10, though it too fires only on failure. */
	{ "rpcrdma", "xprtrdma_post_linv", post_fails, PROFILE_DEFAULT,
	  { NUMBER("status", F_STATUS) } },
	{}
};

const struct event_family nfs_completion_events = {
	.coverage.protocol = PROTOCOL_NFS,
	.proves_rdma = true,
	.specs = specs,
};
