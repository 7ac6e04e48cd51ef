// SPDX-License-Identifier: GPL-2.0
/* What both sides use: notes on threads, signals, and xid arithmetic. */
#include <byteswap.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "protocol/nfs/stores/server.h"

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
	thread->client = CLIENT_THREAD_INIT;
	thread->posted_ns = UNKNOWN;
	thread->endpoints = ENDPOINTS_UNKNOWN;
	table_add(&nfs->threads, &thread->entry, event->host, key);
	return thread;
}

/* No event says that a process has gone, and a live session sees ever new ones. */
void threads_sweep(struct nfs *nfs, s64 now_ns)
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

void threads_free(struct nfs *nfs)
{
	while (nfs->threads.oldest)
		thread_free(nfs, nfs->threads.oldest);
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
