// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps the client's RPCs from their first event until they are handed out.
 *
 * Events name an RPC by its task. Task ids have 16 bits and come round again,
 * so an event for a task that has ended, or that has another xid after lost
 * events, begins a new RPC.
 */
#include <stdlib.h>

#include "protocol/nfs/stores/client.h"
#include "protocol/nfs/stores/server.h"

/* Past this many, those that have probably ended unseen make room. */
#define RUNNING_USUAL	24576

struct transport *rpc_guess_transport(struct nfs *nfs, const struct rpc *rpc)
{
	if (rpc->has_xid)
		return transport_of_series(nfs, rpc->host, rpc->xid, rpc->client);
	return transport_of_alias(nfs, rpc->host, ALIAS_RPC_CLIENT, rpc->client + 1ULL);
}

void rpc_assign(struct nfs *nfs, struct rpc *rpc, struct transport *transport)
{
	rpc->transport = transport;
	if (rpc->has_xid)
		transport_set_xid(nfs, transport, rpc->xid);
	transport_set_client(nfs, transport, rpc->client);
}

void rpc_load(struct rpc *rpc)
{
	struct transport *transport = rpc->transport;
	struct connection *connection = transport->connection;

	rpc->in_flight = true;
	rpc->load_epoch = transport->load_epoch;
	DL_APPEND(transport->sent, rpc);
	connection->in_flight_peak = max64(connection->in_flight_peak,
					   min_known(++transport->in_flight, connection->credits));
}

void rpc_unload(struct rpc *rpc, s64 time_ns)
{
	struct transport *transport = rpc->transport;
	s64 credits;

	if (!rpc->in_flight)
		return;
	rpc->in_flight = false;
	DL_DELETE(transport->sent, rpc);
	if (rpc->load_epoch != transport->load_epoch || !transport->in_flight)
		return;
	credits = transport->connection->credits;
	if (known(credits) && transport->in_flight >= credits)
		transport->full_ns = max64(transport->full_ns, time_ns);
	transport->in_flight--;
}

struct rpc *rpc_of_completion(const struct transport *transport,
			      const struct failed_wr *completion)
{
	struct rpc *rpc = NULL;

	if (strcmp(completion->subject, "Send") == 0)
		DL_FOREACH(transport->sent, rpc)
			if (!known(rpc->answered_ns) && rpc->send_cid == (u32)completion->id)
				break;
	return rpc;
}

void rpc_free(struct nfs *nfs, struct rpc *rpc)
{
	rpc_unload(rpc, UNKNOWN);
	mrs_orphan(rpc, known(rpc->ended_ns));
	if (rpc->call)
		call_discount(nfs, rpc->call);
	table_remove(&nfs->client.rpcs_by_task, &rpc->by_task);
	table_remove(&nfs->rpcs_by_xid, &rpc->by_xid);
	pending_remove(&rpc->pending);
	request_events_free(&rpc->events);
	free(rpc);
}

/* The sunrpc events are the same for TCP, so those alone prove nothing. */
bool rpc_is_rdma(struct nfs *nfs, struct rpc *rpc)
{
	if (!rpc->transport && !rpc->callback)
		rpc->transport = rpc_guess_transport(nfs, rpc);
	return rpc->rdma || rpc->transport;
}

void rpc_end(struct nfs *nfs, struct rpc *rpc, s64 time_ns)
{
	rpc_unload(rpc, time_ns);
	rpc->ended_ns = time_ns;
	if (status_deferral(rpc->status) && session_host(nfs->session, rpc->host)->has_time)
		pending_move(&rpc->pending, &nfs->client.held, time_ns);
	else
		pending_move(&rpc->pending, &nfs->client.ended, time_ns);
}

static bool is_over(const struct nfs *nfs, const struct rpc *rpc)
{
	return rpc->pending.list == &nfs->client.ended || rpc_is_held(nfs, rpc);
}

void rpc_answered(struct nfs *nfs, struct rpc *rpc, s64 time_ns)
{
	rpc->answered_ns = time_ns;
	client_host(nfs, rpc->host)->has_answers = true;
	if (client_host(nfs, rpc->host)->has_ends)
		return;
	rpc_unload(rpc, time_ns);
	pending_move(&rpc->pending, &nfs->client.replied, time_ns);
}

/* Nothing more will be heard of @rpc. */
static void give_up(struct nfs *nfs, struct rpc *rpc)
{
	table_remove(&nfs->client.rpcs_by_task, &rpc->by_task);
	if (is_over(nfs, rpc))
		return;
	if (known(rpc->ended_ns))
		rpc_end(nfs, rpc, rpc->ended_ns);
	else if (rpc->pending.list == &nfs->client.replied && !client_host(nfs, rpc->host)->has_ends)
		rpc_end(nfs, rpc, rpc->answered_ns);
	else
		rpc_free(nfs, rpc);
}

u64 event_task(const struct event *event)
{
	return key_pair(event_number(event, F_CLIENT), event_number(event, F_TASK));
}

struct rpc *rpc_find(struct nfs *nfs, unsigned int host, u64 task)
{
	return owner_of(table_find(&nfs->client.rpcs_by_task, host, task), struct rpc, by_task);
}

struct rpc *rpc_find_xid(struct nfs *nfs, unsigned int host, u32 xid)
{
	struct rpc *rpc;

	table_for_each_equal(rpc, &nfs->rpcs_by_xid, by_xid, 0, xid)
		if (rpc->host == host)
			break;
	return rpc;
}

struct rpc *rpc_find_callback(struct nfs *nfs, u32 xid)
{
	struct entry *entry = table_find(&nfs->rpcs_by_xid, 0, xid);

	while (entry && !container_of(entry, struct rpc, by_xid)->callback)
		entry = table_find_next(entry);
	return owner_of(entry, struct rpc, by_xid);
}

void rpc_touch(struct nfs *nfs, struct rpc *rpc, const struct event *event)
{
	rpc->losses.last = nfs->hosts[rpc->host].losses;
	session_keep_event_in(nfs->session, &rpc->events, event);
}

bool rpc_missed_events(const struct nfs *nfs, const struct rpc *rpc)
{
	return rpc->losses.last != nfs->hosts[rpc->host].losses;
}

/* One that is pushed out comes back with its next event, less its beginning. */
static void make_room(struct nfs *nfs)
{
	struct rpc *oldest = pending_oldest(&nfs->client.running, struct rpc, pending);

	if (known(oldest->ended_ns) || rpc_missed_events(nfs, oldest)) {
		give_up(nfs, oldest);
	} else if (nfs->client.running.count >= IN_FLIGHT_MAX) {
		if (rpc_is_rdma(nfs, oldest))
			session_over_limit(nfs->session, "RPCs in flight", IN_FLIGHT_MAX);
		give_up(nfs, oldest);
	}
}

struct rpc rpc_blank(unsigned int host, u32 client)
{
	return (struct rpc){
		.host = host,
		.client = client,
		.payload_bytes = UNKNOWN,
		.io = FILE_IO_UNKNOWN,
		.begun_ns = UNKNOWN,
		.no_slot_ns = UNKNOWN,
		.no_mr_ns = UNKNOWN,
		.first_sent_ns = UNKNOWN,
		.sent_ns = UNKNOWN,
		.answered_ns = UNKNOWN,
		.ended_ns = UNKNOWN,
		.backlog_ns = UNKNOWN,
		.rtt_ns = UNKNOWN,
		.execute_ns = UNKNOWN,
	};
}

struct rpc *rpc_new(struct nfs *nfs, const struct event *event)
{
	struct rpc *rpc = xreallocarray(NULL, 1, sizeof(*rpc));

	if (nfs->client.running.count >= RUNNING_USUAL)
		make_room(nfs);
	*rpc = rpc_blank(event->host, event_number(event, F_CLIENT));
	rpc->losses.first = nfs->hosts[event->host].losses;
	rpc->salt = event->own_time + event_task(event);
	pending_move(&rpc->pending, &nfs->client.running, event->time);
	rpc_touch(nfs, rpc, event);
	return rpc;
}

static bool names_task(const struct event *event)
{
	return event_has(event, F_CLIENT) && (u32)event_number(event, F_CLIENT) != NO_CLIENT;
}

void rpc_set_xid(struct nfs *nfs, struct rpc *rpc, u32 xid)
{
	rpc->xid = xid;
	rpc->has_xid = true;
	table_add(&nfs->rpcs_by_xid, &rpc->by_xid, 0, xid);
}

struct rpc *rpc_begin(struct nfs *nfs, const struct event *event)
{
	struct rpc *rpc;

	if (!names_task(event))
		return NULL;
	rpc = rpc_find(nfs, event->host, event_task(event));
	if (rpc)
		give_up(nfs, rpc);
	rpc = rpc_new(nfs, event);
	table_add(&nfs->client.rpcs_by_task, &rpc->by_task, event->host, event_task(event));
	if (event_has(event, F_XID))
		rpc_set_xid(nfs, rpc, event_number(event, F_XID));
	return rpc;
}

struct rpc *rpc_of(struct nfs *nfs, const struct event *event)
{
	struct rpc *rpc = rpc_find(nfs, event->host, event_task(event));
	u32 xid = event_number(event, F_XID);

	if (!rpc || is_over(nfs, rpc))
		return rpc_begin(nfs, event);
	if (event_has(event, F_XID) && (!rpc->has_xid || rpc->xid != xid)) {
		/* A task that has not ended may start over, as for new credentials. */
		if (rpc->has_xid &&
		    (!client_host(nfs, rpc->host)->has_ends || rpc_missed_events(nfs, rpc)))
			return rpc_begin(nfs, event);
		rpc_set_xid(nfs, rpc, xid);
	}
	rpc_touch(nfs, rpc, event);
	return rpc;
}

void rpcs_free(struct nfs *nfs)
{
	struct client_store *store = &nfs->client;
	struct pending_list *lists[] = {
		&store->running, &store->replied, &store->ended, &store->held, &store->doubtful,
	};
	struct rpc *rpc;

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		pending_for_each(rpc, lists[i], pending)
			rpc_free(nfs, rpc);
	table_delete_all(&store->paused_threads);
}
