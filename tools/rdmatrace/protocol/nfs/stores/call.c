// SPDX-License-Identifier: GPL-2.0
/* Keeps the server's calls from their arrival until they are accounted for. */
#include <stdlib.h>

#include "protocol/nfs/stores/client.h"
#include "protocol/nfs/stores/server.h"

static void thread_init(void *state)
{
	struct server_thread *thread = state;

	thread->posted_ns = UNKNOWN;
	thread->accepted_cq = NO_CQ;
}

static bool thread_is_busy(const void *thread)
{
	const struct call *call = ((const struct server_thread *)thread)->call;

	return call && !known(call->ended_ns);
}

static void thread_release(void *state)
{
	struct server_thread *thread = state;

	if (thread->call)
		thread->call->thread = NULL;
}

const struct thread_type server_thread_type = {
	sizeof(struct server_thread), thread_init, thread_is_busy, thread_release
};

void call_free(struct nfs *nfs, struct call *call)
{
	if (call->thread)
		call->thread->call = NULL;
	if (call->rpc)
		call->rpc->call = NULL;
	table_remove(&nfs->server.calls_by_xid, &call->by_xid);
	table_remove(&nfs->server.calls_by_cq, &call->by_cq);
	table_remove(&nfs->server.calls_by_post, &call->by_post);
	pending_remove(&call->pending);
	request_events_free(&call->events);
	free(call);
}

void call_bind(struct nfs *nfs, struct server_thread *thread, struct call *call)
{
	struct call *before = thread->call;

	thread->posted_ns = UNKNOWN;
	thread->bad_header = false;
	if (before == call)
		return;
	if (before) {
		before->thread = NULL;
		/* Over TCP, or a callback's reply: the thread did nothing with it. */
		if (!before->rdma || (!known(before->processed_ns) && !before->rpc &&
				      !known(before->read_posted_ns) && !known(before->ended_ns)))
			call_free(nfs, before);
	}
	if (call && call->thread)
		call->thread->call = NULL;
	if (call)
		call->thread = thread;
	thread->call = call;
}

bool call_missed_events(const struct nfs *nfs, const struct call *call)
{
	return call->losses.last != nfs->hosts[call->host].losses;
}

void call_touch(struct nfs *nfs, struct call *call, const struct event *event)
{
	call->losses.last = nfs->hosts[call->host].losses;
	session_keep_event_in(nfs->session, &call->events, event);
}

bool call_is_pending(const struct nfs *nfs, const struct call *call)
{
	return call->rdma && !call_missed_events(nfs, call) &&
	       (known(call->processed_ns) ||
		(!known(call->stranded_ns) && (call->rpc || known(call->read_posted_ns))));
}

void call_init(struct call *call, unsigned int host)
{
	*call = (struct call){
		.host = host,
		.receive_cq = NO_CQ,
		.send_cq = NO_CQ,
		.io = FILE_IO_UNKNOWN,
		.first_arrived_ns = UNKNOWN,
		.arrived_ns = UNKNOWN,
		.decoded_ns = UNKNOWN,
		.read_posted_ns = UNKNOWN,
		.read_done_ns = UNKNOWN,
		.resumed_ns = UNKNOWN,
		.processed_ns = UNKNOWN,
		.stranded_ns = UNKNOWN,
		.ended_ns = UNKNOWN,
	};
}

struct call *call_new(struct nfs *nfs, struct server_thread *thread, const struct event *event)
{
	struct call *call = xreallocarray(NULL, 1, sizeof(*call));

	if (nfs->server.active.count >= IN_FLIGHT_MAX) {
		session_over_limit(nfs->session, "calls running on a server", IN_FLIGHT_MAX);
		call_free(nfs, pending_oldest(&nfs->server.active, struct call, pending));
	}
	call_init(call, event->host);
	call->xid = event_number(event, F_XID);
	call->losses.first = nfs->hosts[event->host].losses;
	call->salt = event->own_time + event->pid;
	pending_move(&call->pending, &nfs->server.active, event->time);
	call_bind(nfs, thread, call);
	call_touch(nfs, call, event);
	return call;
}

struct call *call_of_thread(struct nfs *nfs, const struct event *event)
{
	struct call *call = server_thread(nfs, event)->call;

	if (!call)
		return NULL;
	/* After a gap, the thread may be at another call; only an xid can tell. */
	if (event_has(event, F_XID) ? call->xid != (u32)event_number(event, F_XID) :
	    known(call->ended_ns) || call_missed_events(nfs, call))
		return NULL;
	call_touch(nfs, call, event);
	return call;
}

struct call *call_take_up(struct nfs *nfs, const struct event *event)
{
	u32 xid = event_number(event, F_XID);
	struct call *call;

	table_for_each_equal(call, &nfs->server.calls_by_xid, by_xid, 0, xid) {
		if (call->host == event->host && !known(call->ended_ns)) {
			call_bind(nfs, server_thread(nfs, event), call);
			call_touch(nfs, call, event);
			return call;
		}
	}
	return call_new(nfs, server_thread(nfs, event), event);
}

void call_await(struct nfs *nfs, struct call *call, u64 key)
{
	struct call *other;

	/* An id is reused only after its completion. Another adapter's equal id must stay. */
	table_for_each_equal(other, &nfs->server.calls_by_post, by_post, call->host, key)
		if (call_missed_events(nfs, other) || (other->link && other->link == call->link) ||
		    known(xid_distance(other->xid, call->xid)))
			table_remove(&nfs->server.calls_by_post, &other->by_post);
	call->send_cq = key >> 32;
	table_add(&nfs->server.calls_by_post, &call->by_post, call->host, key);
}

struct call *call_find_resumed(struct nfs *nfs, const struct event *event)
{
	struct call *call, *found = NULL;

	table_for_each_equal(call, &nfs->server.calls_by_cq, by_cq, event->host, event_cq(event)) {
		if (call->receive_cid != (u32)event_number(event, F_CID) ||
		    !known(call->read_posted_ns) || known(call->resumed_ns) ||
		    call_missed_events(nfs, call))
			continue;
		if (known(call->read_done_ns) && !known(call->stranded_ns))
			return call;
		found = call;
	}
	return found;
}

void call_claim_read(struct nfs *nfs, struct call *call)
{
	if (call->send_cq == NO_CQ && !known(call->read_done_ns))
		call->read_done_ns = completion_take(nfs, call->host, ANY_READ,
						     call->read_posted_ns);
}

struct call *call_take_awaited(struct nfs *nfs, const struct event *event)
{
	struct entry *entry = table_find(&nfs->server.calls_by_post, event->host, event_cid(event));

	if (entry)
		table_remove(&nfs->server.calls_by_post, entry);
	return owner_of(entry, struct call, by_post);
}

unsigned int call_executions(const struct call *call)
{
	bool ran = known(call->processed_ns) || (known(call->ended_ns) && !call->dropped);

	return call->earlier_executions + (ran && !call->replayed);
}

void call_acknowledged(struct nfs *nfs, struct call *call)
{
	call->acknowledged = true;
	if (call->pending.list == &nfs->server.unacknowledged)
		pending_move(&call->pending, &nfs->server.done, call->ended_ns);
}

void call_discount(struct nfs *nfs, struct call *call)
{
	if (call->rpc)
		call->rpc->call = NULL;
	call->rpc = NULL;
	call->counted = true;
	if (known(call->ended_ns))
		call_free(nfs, call);
}

void call_claim(struct call *call, struct rpc *rpc)
{
	call->rpc = rpc;
	if (known(call->ended_ns))
		pending_remove(&call->pending);
}

void call_disown(struct nfs *nfs, struct call *call)
{
	call->rpc = NULL;
	if (known(call->ended_ns))
		pending_move(&call->pending, &nfs->server.done, call->ended_ns);
}

static bool runs_on(const struct call *call, const struct link *link)
{
	if (call->link)
		return call->link == link && call->generation == link->generation;
	/* Only its series tells it from a call on another adapter, or if neither has a CQ. */
	if (call->receive_cq != NO_CQ && !link->counts_up)
		return true;
	return link_in_series(link, call->xid);
}

static struct entry *first_running(const struct nfs *nfs, const struct link *link)
{
	const struct table *calls = &nfs->server.calls_by_cq;

	return table_find(calls, link->host, link->receive_cq) ?:
	       table_find(calls, link->host, NO_CQ);
}

/* The calls on a link's Receive CQ, and then those whose CQ was not seen. */
static struct entry *next_running(const struct nfs *nfs, const struct entry *entry)
{
	struct entry *next = table_find_next(entry);

	if (next || entry->key[1] == NO_CQ)
		return next;
	return table_find(&nfs->server.calls_by_cq, entry->key[0], NO_CQ);
}

bool calls_running_on(const struct nfs *nfs, const struct link *link)
{
	for (struct entry *at = first_running(nfs, link); at; at = next_running(nfs, at)) {
		const struct call *call = container_of(at, struct call, by_cq);

		if (call_is_pending(nfs, call) && runs_on(call, link))
			return true;
	}
	return false;
}

void calls_strand(struct nfs *nfs, struct link *link)
{
	for (struct entry *at = first_running(nfs, link); at; at = next_running(nfs, at)) {
		struct call *call = container_of(at, struct call, by_cq);

		if (known(call->processed_ns) || !known(call->read_posted_ns) ||
		    !runs_on(call, link))
			continue;
		call->link = link;
		call->generation = link->generation;
		call->stranded_ns = link->ended_ns;
	}
}

void calls_free(struct nfs *nfs)
{
	struct server_store *store = &nfs->server;
	struct pending_list *lists[] = { &store->active, &store->done, &store->unacknowledged };
	struct call *call;

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		pending_for_each(call, lists[i], pending)
			call_free(nfs, call);
	table_delete_all(&store->completions);
	table_delete_all(&store->closed_cqs);
	threads_free(&store->threads);
}
