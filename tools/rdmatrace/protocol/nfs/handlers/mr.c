// SPDX-License-Identifier: GPL-2.0
/* The client's events about MRs. */
#include "protocol/nfs/handlers/client.h"

static void maps(void *state, const struct event *event)
{
	struct mapping mapping = {
		.id = event_number(event, F_MR),
		.offset = event_number(event, F_OFFSET),
		.time_ns = event->time,
		.handle = event_number(event, F_HANDLE),
	};
	struct rpc *rpc = rpc_of(state, event);

	/* The write pad names no RPC client, and stays mapped as long as its connection lasts. */
	if (rpc) {
		mr_add(state, rpc, &mapping);
	} else if (!event_has(event, F_TASK)) {
		client_host(state, event->host)->has_bare_mrs = true;
		nfs_thread(state, event)->client.mapping = mapping;
	}
}

void mr_claim(struct nfs *nfs, struct rpc *rpc, const struct event *event)
{
	struct mapping *mapping = &nfs_thread(nfs, event)->client.mapping;

	if (mapping->handle && mapping->handle == (u32)event_number(event, F_HANDLE))
		mr_add(nfs, rpc, mapping);
	mapping->handle = 0;
}

static void unmaps(void *state, const struct event *event)
{
	struct nfs *nfs = state;
	struct mr *mr = mr_find(nfs, event);
	u64 offset = event_number(event, F_OFFSET);

	client_host(nfs, event->host)->has_unmaps = true;
	while (mr && mr->offset != offset)
		mr = mr_find_next(mr);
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

static void cannot_register(void *state, const struct event *event)
{
	struct signal_origin at = client_origin(state, NULL, event->time);

	signal_printf(&at, SIGNAL_POST_FAILED, CAUSE_REFUSED,
		      "%s: the client could not allocate or map memory for a transfer",
		      event->spec->name);
}

static void grows(void *state, const struct event *event)
{
	struct nfs *nfs = state;

	if (!client_host(nfs, event->host)->has_own_mrs)
		session_edit_mrs(nfs->session, PROTOCOL_NFS)->created +=
			(u32)event_number(event, F_COUNT);
}

#define MR_FIELDS	NUMBER("mr_id", F_MR), NUMBER("mr", F_MR), SEGMENT_FIELDS
#define MR_TEXT		"mr.id={mr_id} nents=* " SEGMENT_TEXT
#define OLD_MR_TEXT	"mr={mr:x} " SEGMENT_TEXT
#define MR_NEEDS	"mr_id|mr handle offset"
#define MR_TELLS	"how long MRs are held, and whether any leak"

static const struct event_spec specs[] = {
	{ "rpcrdma", "xprtrdma_mr_map", maps, PROFILE_DEFAULT, { TASK_FIELDS, MR_FIELDS },
	  { TASK_TEXT " " MR_TEXT, MR_TEXT, OLD_MR_TEXT }, MR_NEEDS, MR_TELLS },
	{ "rpcrdma", "xprtrdma_mr_unmap", unmaps, PROFILE_DEFAULT, { MR_FIELDS },
	  { MR_TEXT, OLD_MR_TEXT }, MR_NEEDS, MR_TELLS },
	{ "rpcrdma", "xprtrdma_nomrs_err", runs_out, PROFILE_DEFAULT,
	  { TASK_FIELDS }, { "*" TASK_TEXT } },
	/* Its name up to Linux 5.10. Before 5.4 it has a peer in place of the task. */
	{ "rpcrdma", "xprtrdma_nomrs", runs_out, PROFILE_DEFAULT,
	  { TASK_FIELDS }, { TASK_TEXT }, "" },
	{ "rpcrdma", "xprtrdma_frwr_alloc", cannot_register, PROFILE_DEFAULT },
	{ "rpcrdma", "xprtrdma_frwr_sgerr", cannot_register, PROFILE_DEFAULT },
	{ "rpcrdma", "xprtrdma_frwr_maperr", cannot_register, PROFILE_DEFAULT },
	{ "rpcrdma", "xprtrdma_dma_maperr", cannot_register, PROFILE_DEFAULT },
	{ "rpcrdma", "xprtrdma_createmrs", grows, PROFILE_DEFAULT,
	  { NUMBER("count", F_COUNT) }, { "*created {count}" } },
	{ "rpcrdma", "xprtrdma_mr_localinv", rpc_mention, PROFILE_FULL,
	  { TASK_FIELDS }, { TASK_TEXT, "mr" }, "" },
	{ "rpcrdma", "xprtrdma_mr_reminv", rpc_mention, PROFILE_FULL,
	  { TASK_FIELDS }, { TASK_TEXT, "mr" }, "" },
	{}
};

const struct event_family nfs_mr_events = {
	.coverage.protocol = PROTOCOL_NFS,
	.proves_rdma = true,
	.specs = specs,
};
