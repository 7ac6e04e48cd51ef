// SPDX-License-Identifier: GPL-2.0
/* The client's MRs: how long each is mapped, and whether one outlives its RPC. */
#include <stdio.h>
#include <stdlib.h>

#include "protocol/nfs/client.h"

#define MRS_MAX			32768
/* An MR may be invalidated just after its RPC ends. It has leaked after either of these. */
#define LEAK_AFTER_NS		NSEC_PER_SEC
#define LEAK_AFTER_LIFETIMES	100

struct mr {
	struct entry entry;
	struct mr *prev, *next;		/* of its rpc */
	struct rpc *rpc;
	struct connection *connection;
	u32 client, handle;
	u64 offset;
	s64 mapped_ns;
	s64 orphaned_ns;		/* when its rpc ended */
};

static void mr_free(struct nfs *nfs, struct mr *mr)
{
	if (mr->rpc)
		DL_DELETE(mr->rpc->mrs, mr);
	table_remove(&nfs->mrs, &mr->entry);
	free(mr);
}

/* Its release is not in the trace. */
static void mr_forget(struct nfs *nfs, struct mr *mr)
{
	session_edit_mrs(nfs->session, PROTOCOL_NFS)->held_now--;
	mr_free(nfs, mr);
}

static struct mr *as_mr(struct entry *entry)
{
	return owner_of(entry, struct mr, entry);
}

/* MR ids repeat between devices. */
static struct mr *first_with_id(struct nfs *nfs, const struct event *event)
{
	return as_mr(table_find(&nfs->mrs, event->host, (u32)event_number(event, F_MR)));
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
	if (!mr && table_count(&nfs->mrs) >= MRS_MAX)
		mr = as_mr(nfs->mrs.oldest);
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
	table_add(&nfs->mrs, &mr->entry, event->host, (u32)event_number(event, F_MR));
	rpc->rdma = true;
	rpc->mr_count++;
	session_mr_registered(nfs->session, PROTOCOL_NFS);
}

static void unmaps(void *state, const struct event *event)
{
	struct nfs *nfs = state;
	struct mr *mr = first_with_id(nfs, event);
	u64 offset = event_number(event, F_OFFSET);

	nfs->hosts[event->host].has_unmaps = true;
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

	if (!nfs->hosts[event->host].has_own_mrs)
		session_edit_mrs(nfs->session, PROTOCOL_NFS)->created +=
			(u32)event_number(event, F_COUNT);
}

void mrs_orphan(struct rpc *rpc, bool ended)
{
	for (struct mr *mr = rpc->mrs; mr; mr = mr->next) {
		mr->rpc = NULL;
		mr->orphaned_ns = ended ? rpc->ended_ns : UNKNOWN;
		mr->connection = rpc->transport ? rpc->transport->connection : NULL;
	}
	rpc->mrs = NULL;
}

void mrs_forget(struct nfs *nfs, unsigned int host)
{
	struct entry *entry, *next;

	for (entry = nfs->mrs.oldest; entry; entry = next) {
		next = table_newer(entry);
		if (entry->key[0] == host)
			mr_forget(nfs, as_mr(entry));
	}
}

static bool has_leaked(struct nfs *nfs, const struct mr *mr)
{
	unsigned int host = mr->entry.key[0];
	s64 end_ns = session_host_end_ns(nfs->session, host);
	s64 since_ns;

	if (!known(mr->orphaned_ns) || !known(end_ns) || !nfs->hosts[host].has_unmaps)
		return false;
	since_ns = end_ns - mr->orphaned_ns;
	return since_ns > LEAK_AFTER_NS ||
	       since_ns / LEAK_AFTER_LIFETIMES > mr->orphaned_ns - mr->mapped_ns;
}

void mrs_report_leaks(struct nfs *nfs)
{
	for (struct entry *entry = nfs->mrs.oldest; entry; entry = table_newer(entry)) {
		const struct mr *mr = as_mr(entry);
		struct event ended = { .time = mr->orphaned_ns };

		if (has_leaked(nfs, mr))
			nfs_signal(nfs, &ended, mr->connection, SIDE_CLIENT,
				   (struct signal){ .kind = SIGNAL_MR_LEAK },
				   "MR %llu (handle 0x%08x) stayed mapped after xid 0x%08llx ended",
				   entry->key[1], mr->handle, mr->offset >> 32);
	}
}

void mrs_free(struct nfs *nfs)
{
	while (nfs->mrs.oldest)
		mr_free(nfs, as_mr(nfs->mrs.oldest));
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
