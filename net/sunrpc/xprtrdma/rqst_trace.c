// SPDX-License-Identifier: GPL-2.0
/*
 * The events that follow one RPC. Each trace header of a system needs a file
 * of its own, or their enum maps collide.
 */

#include "xprt_rdma.h"

/*
 * Adds up the chunk that was encoded last, and returns its first MR. A chunk
 * has at least one, and rl_registered holds the newest first.
 */
static __maybe_unused const struct rpcrdma_mr *
rpcrdma_chunk_sum(const struct rpcrdma_req *req, const struct list_head *earlier,
		  u32 *segments, u32 *bytes)
{
	const struct list_head *item;

	*segments = 0;
	*bytes = 0;
	for (item = req->rl_registered.next; item != earlier; item = item->next) {
		*segments += 1;
		*bytes += list_entry(item, struct rpcrdma_mr, mr_list)->mr_length;
	}
	return list_entry(earlier->prev, struct rpcrdma_mr, mr_list);
}

#define CREATE_TRACE_POINTS
#include <trace/events/rpcrdma_rqst.h>
