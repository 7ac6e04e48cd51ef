// SPDX-License-Identifier: GPL-2.0
/* Keeps the server's calls from their arrival until they are accounted for. */
#include <stdlib.h>

#include "protocol/nfs/stores/client.h"
#include "protocol/nfs/stores/server.h"

#define RECEIVES_MAX		16384
#define ACTIVE_MAX		8192

/* A message that waits for a thread. */
struct receive {
	struct entry entry;
	s64 time_ns;
};

static u64 event_cid(const struct event *event)
{
	return key_pair(event_number(event, F_CQ), event_number(event, F_CID));
}

static void thread_init(void *thread)
{
	((struct server_thread *)thread)->posted_ns = UNKNOWN;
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

s64 receive_take(struct nfs *nfs, const struct event *event)
{
	struct receive *receive = table_get(&nfs->server.receives, event->host, event_cid(event));
	s64 time_ns = receive ? receive->time_ns : UNKNOWN;

	table_delete(&nfs->server.receives, receive);
	return time_ns;
}

void receive_note(struct nfs *nfs, const struct event *event)
{
	struct receive *receive;

	receive_take(nfs, event);
	receive = table_new_evicting(&nfs->server.receives, sizeof(*receive), RECEIVES_MAX,
				     event->host, event_cid(event));
	receive->time_ns = event->time;
}

void receives_forget(struct nfs *nfs, unsigned int host)
{
	struct receive *receive;

	table_for_each(receive, &nfs->server.receives, entry)
		if (receive->entry.key[0] == host)
			table_delete(&nfs->server.receives, receive);
}

void call_free(struct nfs *nfs, struct call *call)
{
	if (call->thread)
		call->thread->call = NULL;
	if (call->rpc)
		call->rpc->call = NULL;
	table_remove(&nfs->server.calls_by_xid, &call->by_xid);
	table_remove(&nfs->server.calls_by_receive, &call->by_receive);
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
		if (!before->rdma || (!before->processed && !before->rpc &&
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
	       (call->processed ||
		(!known(call->stranded_ns) && (call->rpc || known(call->read_posted_ns))));
}

struct call *call_new(struct nfs *nfs, struct server_thread *thread, const struct event *event)
{
	struct call *call = xzalloc(sizeof(*call));
	struct call *oldest = pending_oldest(&nfs->server.active, struct call, pending);

	if (nfs->server.active.count >= ACTIVE_MAX) {
		if (call_is_pending(nfs, oldest))
			session_over_limit(nfs->session, "calls running on a server", ACTIVE_MAX);
		call_free(nfs, oldest);
	}
	*call = (struct call){
		.host = event->host,
		.xid = event_number(event, F_XID),
		.receive_cq = NO_CQ,
		.send_cq = NO_CQ,
		.losses.first = nfs->hosts[event->host].losses,
		.salt = event->own_time + event->pid,
		.io = FILE_IO_UNKNOWN,
		.first_arrived_ns = UNKNOWN,
		.arrived_ns = UNKNOWN,
		.decoded_ns = UNKNOWN,
		.read_posted_ns = UNKNOWN,
		.read_done_ns = UNKNOWN,
		.resumed_ns = UNKNOWN,
		.stranded_ns = UNKNOWN,
		.ended_ns = UNKNOWN,
		.execute_ns = UNKNOWN,
	};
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

struct call *call_find_running(struct nfs *nfs, unsigned int host, u32 xid)
{
	struct call *call;

	table_for_each_equal(call, &nfs->server.calls_by_xid, by_xid, 0, xid)
		if (call->host == host && !known(call->ended_ns))
			return call;
	return NULL;
}

void call_await(struct nfs *nfs, struct call *call, const struct event *event)
{
	call_take_awaited(nfs, event);
	call->send_cq = event_number(event, F_CQ);
	table_add(&nfs->server.calls_by_post, &call->by_post, event->host, event_cid(event));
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
	bool ran = call->processed || (known(call->ended_ns) && !call->dropped);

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
	return call->host == link->host && call->receive_cq == link->receive_cq;
}

unsigned int calls_running_on(const struct nfs *nfs, const struct link *link)
{
	unsigned int count = 0;
	const struct call *call;

	pending_for_each(call, &nfs->server.active, pending)
		count += call_is_pending(nfs, call) && runs_on(call, link);
	return count;
}

void calls_strand(struct nfs *nfs, struct link *link)
{
	struct call *call;

	pending_for_each(call, &nfs->server.active, pending) {
		if (call->processed || !known(call->read_posted_ns) || !runs_on(call, link))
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
	table_delete_all(&store->receives);
	threads_free(&store->threads);
}
