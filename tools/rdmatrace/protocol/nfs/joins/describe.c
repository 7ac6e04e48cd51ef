// SPDX-License-Identifier: GPL-2.0
/* Says which RPC a failure hit, for a finding's evidence. */
#include <stdarg.h>
#include <stdio.h>

#include "lib/units.h"
#include "protocol/nfs/joins/client.h"
#include "protocol/nfs/stores/server.h"

static __printf(2, 3) void append(struct detail *detail, const char *format, ...)
{
	size_t used = strlen(detail->text);
	va_list args;

	va_start(args, format);
	vsnprintf(detail->text + used, sizeof(detail->text) - used, format, args);
	va_end(args);
}

static void append_rpc(struct detail *detail, const struct rpc *rpc)
{
	append(detail, "%s", rpc->op ? rpc->op : "RPC");
	if (rpc->has_xid)
		append(detail, " xid 0x%08x", rpc->xid);
	append(detail, " (task %08x@%08x, %s)", (u32)rpc->by_task.key[1], rpc->client,
	       chunks_phrase(chunk_kinds(rpc->chunks)));
}

static s64 reply_bytes(const struct rpc *rpc)
{
	return rpc->call && known(rpc->call->ended_ns) ? rpc->call->send_bytes : UNKNOWN;
}

/* The one with the largest reply on its way, or else the longest in flight. */
static const struct rpc *likeliest(const struct transport *transport)
{
	const struct rpc *rpc, *best = NULL;

	DL_FOREACH(transport->sent, rpc) {
		if (known(rpc->answered_ns))
			continue;
		if (!best || reply_bytes(rpc) > reply_bytes(best) ||
		    (reply_bytes(rpc) == reply_bytes(best) && rpc->sent_ns < best->sent_ns))
			best = rpc;
	}
	return best;
}

struct detail describe_failed_completion(const struct transport *transport,
					 const struct failed_wr *completion)
{
	const struct rpc *rpc = rpc_of_completion(transport, completion);
	struct detail detail = {};

	append(&detail, "%s on a client %s", wc_status_name(completion->status),
	       completion->subject);
	if (completion->vendor_error)
		append(&detail, " (vendor error 0x%x)", completion->vendor_error);
	if (rpc) {
		append(&detail, ", of ");
		append_rpc(&detail, rpc);
	}
	if (completion->status != WC_LOCAL_LENGTH || strcmp(completion->subject, "Receive") != 0)
		return detail;

	rpc = likeliest(transport);
	if (rpc && reply_bytes(rpc) > 0)
		append(&detail, ": the server sent at least %lld bytes", reply_bytes(rpc));
	else
		append(&detail, ": the server's Send was too long");
	if (known(transport->inline_receive))
		append(&detail, " for a receive buffer of %lld", transport->inline_receive);
	else
		append(&detail, " for the receive buffer");
	return detail;
}

struct detail describe_in_flight(struct nfs *nfs, const struct transport *transport, s64 now_ns)
{
	const struct rpc *rpc = likeliest(transport);
	struct detail detail = {};

	if (!rpc)
		return detail;
	append(&detail, "no reply to ");
	append_rpc(&detail, rpc);
	if (session_host(nfs->session, rpc->host)->has_time)
		append(&detail, ", sent %s before", format_duration(now_ns - rpc->sent_ns).text);
	/* Linux puts the xid there, so anything else means that the offset was mangled. */
	if (rpc->handle && rpc->segment_offset >> 32 != rpc->xid)
		append(&detail, "; its chunk offset %s does not contain the xid",
		       format_pointer(rpc->segment_offset).text);
	return detail;
}
