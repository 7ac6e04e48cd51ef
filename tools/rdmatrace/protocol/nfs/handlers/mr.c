// SPDX-License-Identifier: GPL-2.0
/* The client's events about MRs. */
#include <stdlib.h>

#include "protocol/nfs/handlers/handlers.h"

#define MRS_MAX	32768

/* MR ids repeat between devices. */
static struct mr *first_with_id(struct nfs *nfs, const struct event *event)
{
	return as_mr(table_find(&nfs->client.mrs, event->host, (u32)event_number(event, F_MR)));
}

static void maps(void *state, const struct event *event)
{
	struct nfs *nfs = state;
	struct rpc *rpc = rpc_of(nfs, event);
	struct mr *mr = first_with_id(nfs, event);

	/* The write pad, which stays mapped for as long as its connection lasts. */
	if (!rpc)
		return;
	while (mr && mr->client != rpc->client)
		mr = as_mr(table_find_next(&mr->entry));
	if (!mr && table_count(&nfs->client.mrs) >= MRS_MAX)
		mr = as_mr(nfs->client.mrs.oldest);
	if (mr)
		mr_forget(nfs, mr);

	mr = xzalloc(sizeof(*mr));
	mr->rpc = rpc;
	mr->client = rpc->client;
	mr->handle = event_number(event, F_HANDLE);
	mr->offset = event_number(event, F_OFFSET);
	mr->mapped_ns = event->time;
	mr->orphaned_ns = UNKNOWN;
	DL_APPEND(rpc->mrs, mr);
	table_add(&nfs->client.mrs, &mr->entry, event->host, (u32)event_number(event, F_MR));
	rpc->rdma = true;
	rpc->mr_count++;
	session_mr_registered(nfs->session, PROTOCOL_NFS);
}

static void unmaps(void *state, const struct event *event)
{
	struct nfs *nfs = state;
	struct mr *mr = first_with_id(nfs, event);
	u64 offset = event_number(event, F_OFFSET);

	client_host(nfs, event->host)->has_unmaps = true;
	while (mr && mr->offset != offset)
		mr = as_mr(table_find_next(&mr->entry));
	if (!mr) {
		/* The write pad's offset holds no xid. */
		if (offset >> 32)
			session_mr_released(nfs->session, PROTOCOL_NFS, UNKNOWN);
		return;
	}
	if (mr->rpc)
		session_keep_event_in(nfs->session, &mr->rpc->events, event);
	session_mr_released(nfs->session, PROTOCOL_NFS, event->time - mr->mapped_ns);
	mr_free(nfs, mr);
}

static void runs_out(void *state, const struct event *event)
{
	struct nfs *nfs = state;
	struct rpc *rpc = rpc_of(nfs, event);

	session_edit_mrs(nfs->session, PROTOCOL_NFS)->waits++;
	if (!rpc)
		return;
	rpc->rdma = true;
	rpc->no_mr_ns = min_known(rpc->no_mr_ns, event->time);
}

static void grows(void *state, const struct event *event)
{
	struct nfs *nfs = state;

	if (!client_host(nfs, event->host)->has_own_mrs)
		session_edit_mrs(nfs->session, PROTOCOL_NFS)->created +=
			(u32)event_number(event, F_COUNT);
}

#define MR_FIELDS	NUMBER("mr_id", F_MR), SEGMENT_FIELDS
#define MR_TEXT		"mr.id={mr_id} nents=* " SEGMENT_TEXT

static const struct event_spec specs[] = {
	{ "rpcrdma", "xprtrdma_mr_map", maps, PROFILE_DEFAULT,
	  { TASK_FIELDS, MR_FIELDS }, { TASK_TEXT " " MR_TEXT } },
	{ "rpcrdma", "xprtrdma_mr_unmap", unmaps, PROFILE_DEFAULT, { MR_FIELDS }, { MR_TEXT } },
	{ "rpcrdma", "xprtrdma_nomrs_err", runs_out, PROFILE_DEFAULT,
	  { TASK_FIELDS }, { TASK_TEXT } },
	{ "rpcrdma", "xprtrdma_createmrs", grows, PROFILE_DEFAULT,
	  { NUMBER("count", F_COUNT) }, { "*created {count}" } },
	{ "rpcrdma", "xprtrdma_mr_localinv", rpc_mention, PROFILE_FULL,
	  { TASK_FIELDS }, { TASK_TEXT } },
	{ "rpcrdma", "xprtrdma_mr_reminv", rpc_mention, PROFILE_FULL,
	  { TASK_FIELDS }, { TASK_TEXT } },
	{}
};

const struct event_family nfs_mr_events = {
	.coverage.protocol = PROTOCOL_NFS,
	.proves_rdma = true,
	.specs = specs,
};
