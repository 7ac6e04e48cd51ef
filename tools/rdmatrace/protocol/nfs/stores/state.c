// SPDX-License-Identifier: GPL-2.0
/* What both sides use: notes on threads, addresses, and xid arithmetic. */
#include <byteswap.h>
#include <stdlib.h>

#include "protocol/nfs/stores/state.h"

/* More than a transport ever has queued, and a 1 in 16,000 chance for a stranger. */
#define XID_WINDOW	65536

static void thread_init(void *state)
{
	struct thread *thread = state;

	thread->client = CLIENT_THREAD_INIT;
	thread->endpoints = ENDPOINTS_UNKNOWN;
}

static bool thread_is_busy(const void *state)
{
	const struct thread *thread = state;

	return thread->worker_of || thread->disconnecting;
}

const struct thread_type nfs_thread_type = { sizeof(struct thread), thread_init, thread_is_busy };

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
