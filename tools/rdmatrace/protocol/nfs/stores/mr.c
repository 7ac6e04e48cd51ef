// SPDX-License-Identifier: GPL-2.0
/* The client's MRs: how long each is mapped, and whether one outlives its RPC. */
#include <stdlib.h>

#include "protocol/nfs/stores/client.h"

/* An MR may be invalidated just after its RPC ends. It has leaked after either of these. */
#define LEAK_AFTER_NS		NSEC_PER_SEC
#define LEAK_AFTER_LIFETIMES	100

void mr_free(struct nfs *nfs, struct mr *mr)
{
	if (mr->rpc)
		DL_DELETE(mr->rpc->mrs, mr);
	table_remove(&nfs->client.mrs, &mr->entry);
	free(mr);
}

/* Its release is not in the trace. */
void mr_forget(struct nfs *nfs, struct mr *mr)
{
	session_edit_mrs(nfs->session, PROTOCOL_NFS)->held_now--;
	mr_free(nfs, mr);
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
		struct event ended = { .time = mr->orphaned_ns };

		if (has_leaked(nfs, mr))
			nfs_signal(nfs, &ended, mr->connection, SIDE_CLIENT,
				   (struct signal){ .kind = SIGNAL_MR_LEAK },
				   "MR %llu (handle %s) stayed mapped after xid 0x%08llx ended",
				   mr->entry.key[1], format_key(mr->handle).text, mr->offset >> 32);
	}
}

void mrs_free(struct nfs *nfs)
{
	while (nfs->client.mrs.oldest)
		mr_free(nfs, as_mr(nfs->client.mrs.oldest));
}
