// SPDX-License-Identifier: GPL-2.0
/* rpcrdma's events about one RPC on the client: its chunks, its Send and its reply. */
#include <errno.h>

#include "protocol/nfs/handlers/client.h"

static struct rpc *rdma_rpc_of(struct nfs *nfs, const struct event *event)
{
	struct rpc *rpc = rpc_of(nfs, event);

	if (rpc)
		rpc->rdma = true;
	return rpc;
}

static void start_marshal(struct rpc *rpc)
{
	if (rpc->chunks_stale)
		memset(rpc->chunks, 0, sizeof(rpc->chunks));
	rpc->chunks_stale = false;
}

static void encodes_segment(struct nfs *nfs, const struct event *event, enum chunk_kind kind)
{
	struct rpc *rpc = rdma_rpc_of(nfs, event);

	if (!rpc)
		return;
	if (client_host(nfs, event->host)->has_bare_mrs)
		mr_claim(nfs, rpc, event);
	start_marshal(rpc);
	if (!rpc->chunks[CHUNK_READ].segments && !rpc->chunks[CHUNK_WRITE].segments &&
	    !rpc->chunks[CHUNK_REPLY].segments) {
		rpc->handle = event_number(event, F_HANDLE);
		rpc->segment_offset = event_number(event, F_OFFSET);
	}
	rpc->chunks[kind].segments++;
	rpc->chunks[kind].bytes += event_number(event, F_LENGTH);
}

static void encodes_read(void *state, const struct event *event)
{
	encodes_segment(state, event, CHUNK_READ);
}

static void encodes_write(void *state, const struct event *event)
{
	encodes_segment(state, event, CHUNK_WRITE);
}

static void encodes_reply(void *state, const struct event *event)
{
	encodes_segment(state, event, CHUNK_REPLY);
}

static void marshals(void *state, const struct event *event)
{
	struct rpc *rpc = rdma_rpc_of(state, event);

	client_host(state, event->host)->has_marshals = true;
	if (!rpc)
		return;
	start_marshal(rpc);
	rpc->payload_bytes = (u32)event_number(event, F_LENGTH);
}

static void marshal_fails(void *state, const struct event *event)
{
	struct rpc *rpc = rdma_rpc_of(state, event);
	s32 error = (s32)event_number(event, F_STATUS);
	struct signal_origin at;

	if (!rpc)
		return;
	rpc->chunks_stale = true;
	/* These only mean "later": no MR or send context is free, or no connection. */
	if (error == -EAGAIN || error == -ENOBUFS || error == -ENOTCONN)
		return;
	at = client_origin(state, rpc->transport ?: rpc_guess_transport(state, rpc), event->time);
	signal_printf(&at, SIGNAL_PROTOCOL_ERROR, CAUSE_MARSHAL_FAILED,
		      "the client could not encode xid 0x%08x: %s", rpc->xid, errno_name(error));
}

void rpc_sent(struct nfs *nfs, struct rpc *rpc, const struct event *event)
{
	client_host(nfs, rpc->host)->sends += rpc->rdma;
	rpc_stop_slot_wait(rpc, event->time);
	if (rpc->rdma || rpc->transport)
		transport_send(nfs, rpc, event);
	if (known(rpc->no_mr_ns))
		rpc->mr_wait_ns += event->time - rpc->no_mr_ns;
	rpc->no_mr_ns = UNKNOWN;
	if (!rpc->attempts++)
		rpc->first_sent_ns = event->time;
	rpc->sent_ns = event->time;
	rpc->answered_ns = UNKNOWN;
	rpc->send_cid = event_number(event, event_has(event, F_CID) ? F_CID : F_BUFFER);
	rpc->failed_transmits = 0;
	rpc->chunks_stale = true;
}

static void posts_send(void *state, const struct event *event)
{
	struct rpc *rpc = rdma_rpc_of(state, event);

	client_host(state, event->host)->has_rpcrdma = true;
	if (rpc)
		rpc_sent(state, rpc, event);
	/* Linux 5.4 has no other event for that. */
	if ((s32)event_number(event, F_STATUS) < 0)
		post_fails(state, event);
}

static void gets_reply(void *state, const struct event *event)
{
	struct nfs *nfs = state;
	struct rpc *rpc = rdma_rpc_of(nfs, event);
	struct receive_note *receive = &nfs_thread(nfs, event)->client.receive;
	struct transport *transport;

	if (!rpc)
		return;
	if (!rpc->transport)
		transport_of_reply(nfs, rpc, receive->cq);
	transport = rpc->transport;
	if (receive->cq != NO_CQ)
		transport_set_receive_cq(nfs, transport, receive->cq);
	if (receive->reposted) {
		transport_set_name(nfs, transport, receive->name);
		transport_set_peer(nfs, transport, &receive->peer);
	}
	*receive = (struct receive_note){ NO_CQ, receive->reposted ? NULL : transport };
	transport_set_alias(nfs, transport, ALIAS_BUFFER, event_number(event, F_BUFFER));
	transport->connection->credits = (u32)event_number(event, F_CREDITS);
	join_rpc(nfs, rpc);
	rpc_answered(nfs, rpc, event->time);
}

static void gets_error_reply(void *state, const struct event *event)
{
	struct nfs *nfs = state;
	struct rpc *rpc = rpc_find(nfs, event->host, event_task(event));
	enum cause cause = CAUSE_BAD_HEADER;
	const char *what = "an error that the client does not know";
	struct signal_origin at;

	if (strstr(event->spec->name, "chunk")) {
		cause = CAUSE_BAD_CHUNK;
		what = "ERR_CHUNK: it could not parse or fill the chunks";
	} else if (strstr(event->spec->name, "vers")) {
		cause = CAUSE_BAD_VERSION;
		what = "ERR_VERS: it does not speak this RPC/RDMA version";
	}
	if (rpc) {
		rpc_touch(nfs, rpc, event);
		rpc->status = -EIO;
	}
	at = client_origin(nfs, rpc ? rpc->transport : NULL, event->time);
	signal_printf(&at, SIGNAL_PROTOCOL_ERROR, cause, "the server answered xid 0x%08x with %s",
		      (u32)event_number(event, F_XID), what);
}

static struct transport *receiving_transport(struct nfs *nfs, const struct event *event)
{
	return transport_of_cq(nfs, event->host, nfs_thread(nfs, event)->client.receive.cq);
}

static void gets_bad_reply(void *state, const struct event *event)
{
	struct rpc *rpc = rpc_find_xid(state, event->host, event_number(event, F_XID));
	struct signal_origin at = client_origin(state, rpc && rpc->transport ? rpc->transport :
						receiving_transport(state, event), event->time);

	signal_printf(&at, SIGNAL_PROTOCOL_ERROR,
		      strstr(event->spec->name, "vers") ? CAUSE_BAD_VERSION : CAUSE_BAD_HEADER,
		      "the client could not parse the reply to xid 0x%08x (%s)",
		      (u32)event_number(event, F_XID), event->spec->name);
}

static void allocates(void *state, const struct event *event)
{
	rdma_rpc_of(state, event);
}

static void releases(void *state, const struct event *event)
{
	struct rpc *rpc = rpc_find(state, event->host, event_task(event));

	if (rpc)
		rpc->rdma = true;
}

/* Where the server's task for a callback is recorded, that is the request. */
static void gets_callback(void *state, const struct event *event)
{
	struct nfs *nfs = state;
	struct rpc *rpc = rpc_find_callback(nfs, event_number(event, F_XID));

	if (rpc) {
		rpc_touch(nfs, rpc, event);
	} else {
		rpc = rpc_new(nfs, event);
		rpc_set_xid(nfs, rpc, event_number(event, F_XID));
		rpc->callback = true;
		rpc->op = "CB_COMPOUND";
		rpc->begun_ns = event->time;
	}
	rpc->rdma = true;
	rpc->callback_sides |= SIDE_CLIENT;
	rpc_unload(rpc, UNKNOWN);
	rpc->transport = receiving_transport(nfs, event);
}

static void answers_callback(void *state, const struct event *event)
{
	struct rpc *rpc = rpc_find_callback(state, event_number(event, F_XID));

	if (!rpc)
		return;
	rpc_touch(state, rpc, event);
	if (!entry_in_table(&rpc->by_task))
		rpc_end(state, rpc, event->time);
}

#define CHUNK_TELLS	"each request's chunks and size"
#define BAD_REPLY(name) \
	{ "rpcrdma", name, gets_bad_reply, PROFILE_DEFAULT, { XID_FIELD }, { "*xid={xid}" } }

static const struct event_spec specs[] = {
	{ "rpcrdma", "xprtrdma_chunk_read", encodes_read, PROFILE_DEFAULT,
	  { TASK_FIELDS, SEGMENT_FIELDS }, { TASK_TEXT " pos=* " SEGMENT_TEXT },
	  NULL, CHUNK_TELLS },
	{ "rpcrdma", "xprtrdma_chunk_write", encodes_write, PROFILE_DEFAULT,
	  { TASK_FIELDS, SEGMENT_FIELDS }, { TASK_TEXT " " SEGMENT_TEXT }, NULL, CHUNK_TELLS },
	{ "rpcrdma", "xprtrdma_chunk_reply", encodes_reply, PROFILE_DEFAULT,
	  { TASK_FIELDS, SEGMENT_FIELDS }, { TASK_TEXT " " SEGMENT_TEXT }, NULL, CHUNK_TELLS },
	{ "rpcrdma", "xprtrdma_marshal", marshals, PROFILE_FULL,
	  { TASK_FIELDS, XID_FIELD, NUMBER("pagelen", F_LENGTH) },
	  { XID_TEXT "*xdr=*/{pagelen}/" } },
	{ "rpcrdma", "xprtrdma_marshal_failed", marshal_fails, PROFILE_DEFAULT,
	  { TASK_FIELDS, XID_FIELD, NUMBER("ret", F_STATUS) }, { XID_TEXT "*ret={ret}" } },
	/* Mostly a wait for a send context. xprtrdma_marshal_failed follows with the same error. */
	{ "rpcrdma", "xprtrdma_prepsend_failed", NULL, PROFILE_FULL },
	{ "rpcrdma", "xprtrdma_post_send", posts_send, PROFILE_DEFAULT,
	  { TASK_FIELDS, CID_FIELDS, NUMBER("req", F_BUFFER), NUMBER("status", F_STATUS) },
	  { TASK_TEXT " " CID_TEXT, TASK_TEXT " req={req:x} *status={status}",
	    TASK_TEXT " req={req:x}" },
	  TASK_NEEDS " cq_id|req", "when each request was sent, and on which connection" },
	{ "rpcrdma", "xprtrdma_reply", gets_reply, PROFILE_DEFAULT,
	  { TASK_FIELDS, XID_FIELD, NUMBER("credits", F_CREDITS), NUMBER("rep", F_BUFFER) },
	  { TASK_TEXT " xid={xid} credits={credits}", XID_TEXT ", {credits} credits, rep={rep:x}" },
	  TASK_NEEDS " xid credits", "when each request was answered" },
	{ "rpcrdma", "xprtrdma_err_vers", gets_error_reply, PROFILE_DEFAULT,
	  { TASK_FIELDS, XID_FIELD }, { XID_TEXT } },
	{ "rpcrdma", "xprtrdma_err_chunk", gets_error_reply, PROFILE_DEFAULT,
	  { TASK_FIELDS, XID_FIELD }, { XID_TEXT } },
	{ "rpcrdma", "xprtrdma_err_unrecognized", gets_error_reply, PROFILE_DEFAULT,
	  { TASK_FIELDS, XID_FIELD }, { XID_TEXT } },
	BAD_REPLY("xprtrdma_reply_vers_err"),
	BAD_REPLY("xprtrdma_reply_short_err"),
	BAD_REPLY("xprtrdma_reply_hdr_err"),
	/* Their names up to Linux 5.10. */
	BAD_REPLY("xprtrdma_reply_vers"),
	BAD_REPLY("xprtrdma_reply_short"),
	BAD_REPLY("xprtrdma_reply_hdr"),
	/* In old kernels, these show that an RPC which was never sent was meant for RDMA. */
	{ "rpcrdma", "xprtrdma_op_allocate", allocates, PROFILE_FULL,
	  { TASK_FIELDS }, { TASK_TEXT } },
	{ "rpcrdma", "xprtrdma_op_free", releases, PROFILE_FULL, { TASK_FIELDS }, { TASK_TEXT } },
	{ "rpcrdma", "xprtrdma_rpc_done", releases, PROFILE_FULL, { TASK_FIELDS }, { TASK_TEXT } },
	{ "rpcrdma", "xprtrdma_cb_call", gets_callback, PROFILE_DEFAULT, { XID_FIELD } },
	{ "rpcrdma", "xprtrdma_cb_reply", answers_callback, PROFILE_DEFAULT, { XID_FIELD } },
	{ "rpcrdma", "xprtrdma_*" },
	{}
};

const struct event_family nfs_client_rdma_events = {
	.coverage = {
		.protocol = PROTOCOL_NFS,
		.name = "client",
		.side = SIDE_CLIENT,
		.events = "-e rpcrdma",
		.adds = "the latency that applications see, the network's share, credits and MRs",
	},
	.proves_rdma = true,
	.specs = specs,
};
