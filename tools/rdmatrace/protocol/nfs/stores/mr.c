// SPDX-License-Identifier: GPL-2.0
/* The client's MRs: how long each is mapped, and whether one outlives its RPC. */
#include <stdlib.h>

#include "protocol/nfs/stores/client.h"

/* An MR may be invalidated just after its RPC ends. It has leaked after either of these. */
#define LEAK_AFTER_NS		NSEC_PER_SEC
#define LEAK_AFTER_LIFETIMES	100
#define MRS_MAX			(2 * IN_FLIGHT_MAX)

void mr_free(struct nfs *nfs, struct mr *mr)
{
	if (mr->rpc)
		DL_DELETE(mr->rpc->mrs, mr);
	table_remove(&nfs->client.mrs, &mr->entry);
	free(mr);
}

/* Its release is not in the trace. */
static void mr_forget(struct nfs *nfs, struct mr *mr)
{
	session_edit_mrs(nfs->session, PROTOCOL_NFS)->held_now--;
	mr_free(nfs, mr);
}

/*
 * Whether @rpc, in mapping an MR with the same id, shows that @mr was released unseen.
 * One RPC client may use that id on each of two adapters.
 */
static bool was_replaced(const struct mr *mr, const struct rpc *rpc)
{
	const struct rpc *owner = mr->rpc;

	if (mr->client != rpc->client || (owner && owner->transport_name != rpc->transport_name))
		return false;
	return !owner || !owner->has_xid || !rpc->has_xid ||
	       known(xid_distance(owner->xid, rpc->xid));
}

struct mr *mr_find(struct nfs *nfs, const struct event *event)
{
	return table_get(&nfs->client.mrs, event->host, event_number(event, F_MR));
}

struct mr *mr_find_next(const struct mr *mr)
{
	return owner_of(table_find_next(&mr->entry), struct mr, entry);
}

void mr_add(struct nfs *nfs, struct rpc *rpc, const struct mapping *mapping)
{
	struct table *mrs = &nfs->client.mrs;
	struct mr *mr = table_get(mrs, rpc->host, mapping->id);

	while (mr && !was_replaced(mr, rpc))
		mr = mr_find_next(mr);
	if (!mr && table_count(mrs) >= MRS_MAX) {
		session_over_limit(nfs->session, "mapped MRs", MRS_MAX);
		mr = container_of(mrs->oldest, struct mr, entry);
	}
	if (mr)
		mr_forget(nfs, mr);

	mr = xzalloc(sizeof(*mr));
	mr->rpc = rpc;
	mr->client = rpc->client;
	mr->handle = mapping->handle;
	mr->offset = mapping->offset;
	mr->mapped_ns = mapping->time_ns;
	mr->orphaned_ns = UNKNOWN;
	DL_APPEND(rpc->mrs, mr);
	table_add(mrs, &mr->entry, rpc->host, mapping->id);
	rpc->rdma = true;
	rpc->mr_count++;
	session_mr_registered(nfs->session, PROTOCOL_NFS);
}

void mrs_orphan(struct rpc *rpc, bool ended)
{
	for (struct mr *mr = rpc->mrs; mr; mr = mr->next) {
		mr->rpc = NULL;
		mr->orphaned_ns = ended ? rpc->ended_ns : UNKNOWN;
		mr->transport = rpc->transport;
	}
	rpc->mrs = NULL;
}

void mrs_forget(struct nfs *nfs, unsigned int host)
{
	struct mr *mr;

	table_for_each(mr, &nfs->client.mrs, entry)
		if (mr->entry.key[0] == host)
			mr_forget(nfs, mr);
}

static bool has_leaked(struct nfs *nfs, const struct mr *mr)
{
	unsigned int host = mr->entry.key[0];
	s64 end_ns = session_host_end_ns(nfs->session, host);
	s64 since_ns;

	if (!known(mr->orphaned_ns) || !known(end_ns) || !client_host(nfs, host)->has_unmaps)
		return false;
	since_ns = end_ns - mr->orphaned_ns;
	return since_ns > LEAK_AFTER_NS ||
	       since_ns / LEAK_AFTER_LIFETIMES > mr->orphaned_ns - mr->mapped_ns;
}

void mrs_report_leaks(struct nfs *nfs)
{
	const struct mr *mr;

	table_for_each(mr, &nfs->client.mrs, entry) {
		struct signal_origin at = client_origin(nfs, mr->transport, mr->orphaned_ns);

		if (has_leaked(nfs, mr))
			signal_printf(&at, SIGNAL_MR_LEAK, CAUSE_NONE,
				      "MR %u (handle %s) stayed mapped after xid 0x%08llx ended",
				      (u32)mr->entry.key[1], format_key(mr->handle).text,
				      mr->offset >> 32);
	}
}

void mrs_free(struct nfs *nfs)
{
	table_delete_all(&nfs->client.mrs);
}
