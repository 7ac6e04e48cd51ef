// SPDX-License-Identifier: GPL-2.0
/* The protocol's entry points, and what both of its sides use. */
#include <byteswap.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "protocol/nfs/client.h"
#include "protocol/nfs/server.h"

#define THREADS_MAX	8192
#define THREAD_IDLE_NS	(30 * NSEC_PER_SEC)
/* More than a transport ever has queued, and a 1 in 16,000 chance for a stranger. */
#define XID_WINDOW	65536

static void thread_free(struct nfs *nfs, struct entry *entry)
{
	struct thread *thread = container_of(entry, struct thread, entry);

	if (thread->call)
		thread->call->thread = NULL;
	table_remove(&nfs->threads, entry);
	free(thread);
}

struct thread *nfs_thread(struct nfs *nfs, const struct event *event)
{
	/* Every CPU's idle task has pid 0. */
	u64 key = key_pair(event->pid ? 0 : event->cpu + 1, event->pid);
	struct entry *entry = table_find(&nfs->threads, event->host, key);
	struct thread *thread = owner_of(entry, struct thread, entry);

	if (thread) {
		thread->seen_ns = event->time;
		return thread;
	}
	if (table_count(&nfs->threads) >= THREADS_MAX)
		thread_free(nfs, nfs->threads.oldest);

	thread = xzalloc(sizeof(*thread));
	thread->seen_ns = event->time;
	thread->receive_cq = NO_CQ;
	thread->next_io = FILE_IO_UNKNOWN;
	thread->posted_ns = UNKNOWN;
	thread->endpoints = ENDPOINTS_UNKNOWN;
	table_add(&nfs->threads, &thread->entry, event->host, key);
	return thread;
}

/* No event says that a process has gone, and a live session sees ever new ones. */
static void sweep_threads(struct nfs *nfs, s64 now_ns)
{
	struct entry *entry, *next;

	if (now_ns - nfs->threads_swept_ns < THREAD_IDLE_NS)
		return;
	for (entry = nfs->threads.oldest; entry; entry = next) {
		const struct thread *thread = container_of(entry, struct thread, entry);

		next = table_newer(entry);
		if (thread->seen_ns < nfs->threads_swept_ns && !thread->call &&
		    !thread->worker_of && !thread->disconnecting)
			thread_free(nfs, entry);
	}
	nfs->threads_swept_ns = now_ns;
}

void nfs_signal(struct nfs *nfs, const struct event *event, struct connection *connection,
		enum side side, struct signal signal, const char *detail, ...)
{
	char text[2 * DETAIL_MAX];
	va_list args;

	va_start(args, detail);
	vsnprintf(text, sizeof(text), detail, args);
	va_end(args);

	signal.time_ns = event->time;
	if (!signal.since_ns)
		signal.since_ns = UNKNOWN;
	signal.connection = connection;
	signal.side = side;
	signal.count = 1;
	signal.detail = text;
	session_signal(nfs->session, &signal);
}

struct address event_peer(const struct event *event)
{
	const struct value *host = &event->values[F_PEER];
	const char *port = event_string(event, F_PORT);
	struct address peer = {};

	if (event_has(event, F_PEER) && address_from_text(&peer, host->bytes, host->length) && port)
		peer.port = strtoul(port, NULL, 10);
	return peer;
}

const char *completion_subject(const struct event *event)
{
	static const struct {
		const char *part, *subject;
	} subjects[] = {
		{ "_wc_rec", "Receive" }, { "_wc_send", "Send" }, { "_wc_read", "RDMA Read" },
		{ "_wc_write", "RDMA Write" }, { "_wc_reply", "RDMA Write" },
		{ "_wc_li", "LocalInv" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(subjects); i++)
		if (strstr(event->spec->name, subjects[i].part))
			return subjects[i].subject;
	return "FastReg";
}

s64 xid_distance(u32 xid, u32 last)
{
	s64 little = (s32)(bswap_32(xid) - bswap_32(last));
	s64 big = (s32)(xid - last);

	if (llabs(little) < XID_WINDOW)
		return little;
	return llabs(big) < XID_WINDOW ? big : UNKNOWN;
}

static void *nfs_create(struct session *session)
{
	struct nfs *nfs = xzalloc(sizeof(*nfs));

	nfs->session = session;
	nfs->hosts = xzalloc(session_host_count(session) * sizeof(*nfs->hosts));
	nfs->last_advance_ns = UNKNOWN;
	return nfs;
}

static void nfs_destroy(void *state)
{
	struct nfs *nfs = state;

	rpcs_free(nfs);
	calls_free(nfs);
	mrs_free(nfs);
	transports_free(nfs);
	links_free(nfs);
	attachments_free(nfs);
	while (nfs->threads.oldest)
		thread_free(nfs, nfs->threads.oldest);
	free(nfs->hosts);
	free(nfs);
}

static void nfs_events_lost(void *state, const struct event *marker)
{
	struct nfs *nfs = state;

	nfs->hosts[marker->host].losses++;
	mrs_forget(nfs, marker->host);
	receives_forget(nfs, marker->host);
	transports_forget_load(nfs, marker->host);
}

static void nfs_advance(void *state, s64 now_ns)
{
	struct nfs *nfs = state;

	/* One step behind, for the events that directly follow a request's end. */
	if (known(nfs->last_advance_ns)) {
		s64 settled_ns = nfs->last_advance_ns - session_clock_slack(nfs->session);

		rpcs_settle(nfs, settled_ns);
		calls_settle(nfs, settled_ns);
	}
	nfs->last_advance_ns = now_ns;
	sweep_threads(nfs, now_ns);
}

static void nfs_finish(void *state)
{
	struct nfs *nfs = state;

	rpcs_finish(nfs);
	calls_finish(nfs);
	links_show_idle(nfs);
	mrs_report_leaks(nfs);
}

static void nfs_each_pending(void *state)
{
	rpcs_each_pending(state);
	calls_each_pending(state);
}

static const struct event_family *const families[] = {
	&nfs_client_rdma_events, &nfs_client_rpc_events, &nfs_mr_events,
	&nfs_transport_rdma_events, &nfs_transport_rpc_events,
	&nfs_server_rdma_events, &nfs_server_rpc_events,
	&nfs_link_rdma_events, &nfs_link_rpc_events, &nfs_callback_events,
	&nfs_cm_events, &nfs_client_file_events, &nfs_server_file_events,
	&nfs_own_client_events, &nfs_own_server_events,
	NULL
};

const struct protocol nfs_protocol = {
	.families = families,
	.create = nfs_create,
	.destroy = nfs_destroy,
	.events_lost = nfs_events_lost,
	.advance = nfs_advance,
	.finish = nfs_finish,
	.each_pending = nfs_each_pending,
};
