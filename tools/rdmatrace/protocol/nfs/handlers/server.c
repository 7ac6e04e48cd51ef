// SPDX-License-Identifier: GPL-2.0
/*
 * The server's events about one call. Few of them carry its xid: the rest
 * belong to the call that their thread took up last.
 */
#include <errno.h>

#include "protocol/nfs/handlers/server.h"

static void receives(void *state, const struct event *event)
{
	completion_note(state, event, event_cid(event));
}

static void receive_completes(void *state, const struct event *event)
{
	server_host(state, event->host)->needs_status = true;
	if (completion_succeeded(state, event))
		completion_note(state, event,
				event_has(event, F_CQ) ? event_cid(event) : ANY_RECEIVE);
}

static void forget_header(struct server_thread *thread)
{
	memset(thread->chunks, 0, sizeof(thread->chunks));
	thread->handle = 0;
}

/* Segments from before a gap may be those of another call. */
static struct server_thread *decoding_thread(struct nfs *nfs, const struct event *event)
{
	struct server_thread *thread = server_thread(nfs, event);

	if (thread->header_losses != nfs->hosts[event->host].losses)
		forget_header(thread);
	thread->header_losses = nfs->hosts[event->host].losses;
	return thread;
}

static void decodes_segment(struct nfs *nfs, const struct event *event, enum chunk_kind kind)
{
	struct server_thread *thread = decoding_thread(nfs, event);

	/* A Read segment's handle comes first, but Linux 5.10 shows those only later. */
	if (!thread->handle && (kind == CHUNK_READ || event_has(event, F_CQ)))
		thread->handle = event_number(event, F_HANDLE);
	thread->chunks[kind].segments++;
	thread->chunks[kind].bytes += event_number(event, F_LENGTH);
}

static void decodes_read(void *state, const struct event *event)
{
	decodes_segment(state, event, CHUNK_READ);
}

/* Or a Reply chunk's, which shows only when it is used. */
static void decodes_write(void *state, const struct event *event)
{
	decodes_segment(state, event, CHUNK_WRITE);
}

static void decodes(void *state, const struct event *event)
{
	struct nfs *nfs = state;
	struct server_thread *thread = decoding_thread(nfs, event);
	struct rpc *callback = rpc_find_callback(nfs, event_number(event, F_XID));
	s64 arrived_ns = receive_take(nfs, event);
	struct call *call;

	server_host(nfs, event->host)->has_decodes = true;
	server_host(nfs, event->host)->has_arrivals |= known(arrived_ns);
	if (callback) {
		callback_seen(nfs, callback, event, event_cq(event));
		call_bind(nfs, thread, NULL);
		forget_header(thread);
		return;
	}
	call = call_new(nfs, thread, event);
	call->receive_cq = event_cq(event);
	call->receive_cid = event_number(event, F_CID);
	call->arrived_ns = arrived_ns;
	call->decoded_ns = event->time;
	call->handle = thread->handle;
	memcpy(call->chunks, thread->chunks, sizeof(call->chunks));
	forget_header(thread);
	call_prove_rdma(nfs, call);
}

static void posts_read(void *state, const struct event *event)
{
	struct call *call = call_of_thread(state, event);

	if (!call)
		return;
	call->read_posted_ns = event->time;
	call_await(state, call, event_cid(event));
	call_prove_rdma(state, call);
}

/* Up to 5.10 a Read's segments show only as it is built, after the header. */
static void builds_read(void *state, const struct event *event)
{
	struct call *call = call_of_thread(state, event);

	if (!call)
		return;
	if (!call->chunks[CHUNK_READ].segments++)
		call->handle = event_number(event, F_HANDLE);
	call->chunks[CHUNK_READ].bytes += event_number(event, F_LENGTH);
}

static void await_any_thread(struct nfs *nfs, struct call *call)
{
	table_add(&nfs->server.calls_by_post, &call->by_post, call->host,
		  key_pair(call->send_cq, ANY_THREAD));
}

/* 5.10 has one event for Reads and Writes. The thread does not wait for a Read. */
static void posts_chunk(void *state, const struct event *event)
{
	struct call *call = call_of_thread(state, event);

	if (!call || known(call->read_posted_ns) || known(call->processed_ns))
		return;
	/* A Write comes after svc_process. With no such event, only a Read has segments. */
	if (!call->chunks[CHUNK_READ].segments && !server_host(state, event->host)->has_svc_process)
		return;
	call->read_posted_ns = event->time;
	call->left_thread = true;
	if (event_has(event, F_CQ))
		call_await(state, call, event_cid(event));
	else
		await_any_thread(state, call);
	call_bind(state, server_thread(state, event), NULL);
}

static void read_completes(void *state, const struct event *event)
{
	struct call *call;

	if (!completion_succeeded(state, event))
		return;
	if (!event_has(event, F_CQ)) {
		completion_note(state, event, ANY_READ);
		return;
	}
	call = call_take_awaited(state, event);
	if (!call || known(call->ended_ns) || call_missed_events(state, call))
		return;
	call->read_done_ns = event->time;
	call_touch(state, call, event);
	if (call->left_thread)
		await_any_thread(state, call);
}

static void write_completes(void *state, const struct event *event)
{
	completion_succeeded(state, event);
}

/* Since 6.8 the thread does not wait for the Read, and any other carries on. */
static void resumes(void *state, const struct event *event)
{
	struct nfs *nfs = state;
	struct call *call = call_find_resumed(nfs, event);

	call_bind(nfs, server_thread(nfs, event), call);
	if (!call)
		return;
	call->resumed_ns = event->time;
	call_touch(nfs, call, event);
}

static void posts_write(void *state, const struct event *event)
{
	call_of_thread(state, event);
}

static void posts_reply_chunk(void *state, const struct event *event)
{
	struct call *call = call_of_thread(state, event);

	if (!call || call->chunks[CHUNK_REPLY].segments)
		return;
	call->chunks[CHUNK_REPLY] = call->chunks[CHUNK_WRITE];
	call->chunks[CHUNK_WRITE] = (struct chunk){};
}

static void encodes_segment(void *state, const struct event *event)
{
	struct call *call = call_of_thread(state, event);

	if (call)
		call->written_bytes += (u32)event_number(event, F_LENGTH);
}

static void fills_send(void *state, const struct event *event)
{
	struct call *call = call_of_thread(state, event);

	if (call)
		call->send_bytes += (s64)(u32)event_number(event, F_HEADER_LENGTH) +
				    (u32)event_number(event, F_LENGTH);
}

/*
 * Up to 5.10, only sunrpc shows which call a thread takes up after its Read. Without that,
 * the reply is to the call whose memory it invalidates, or else to the one that waited longest.
 */
static struct call *guess_resumed(struct nfs *nfs, const struct event *event)
{
	u32 handle = event_number(event, F_HANDLE);
	struct call *call;

	if (server_host(nfs, event->host)->has_svc_process || server_thread(nfs, event)->bad_header)
		return NULL;
	table_for_each_equal(call, &nfs->server.calls_by_post, by_post, event->host,
			     key_pair(event_cq(event), ANY_THREAD)) {
		if (known(call->ended_ns) || call_missed_events(nfs, call) ||
		    (handle && call->handle && handle != call->handle))
			continue;
		call_claim_read(nfs, call);
		if (!known(call->read_done_ns))
			return NULL;
		call_touch(nfs, call, event);
		break;
	}
	return call;
}

static void posts_send(void *state, const struct event *event)
{
	struct call *call = call_of_thread(state, event) ?: guess_resumed(state, event);
	struct server_thread *thread;

	if (call) {
		call_await(state, call, event_cid(event));
		call_prove_rdma(state, call);
		call_end(state, call, event->time);
		return;
	}
	thread = server_thread(state, event);
	thread->posted_ns = event->time;
	thread->posted_cq = event_cq(event);
	if (thread->bad_header)
		server_host(state, event->host)->error_reply = event_cid(event);
}

static void send_completes(void *state, const struct event *event)
{
	struct call *call;

	if (!completion_succeeded(state, event))
		return;
	server_host(state, event->host)->has_acks = true;
	call = call_take_awaited(state, event);
	if (call)
		call_acknowledged(state, call);
}

static void cannot_reply(void *state, const struct event *event)
{
	struct call *call = call_of_thread(state, event);

	if (!call)
		return;
	call->dropped = true;
	if (known(call->ended_ns))
		return;
	call_prove_rdma(state, call);
	call_end(state, call, event->time);
}

static void rejects_header(void *state, const struct event *event)
{
	struct link *link = link_of_cq(state, event->host, event_cq(event), event->time);
	struct signal_origin at = link_origin(state, link, event->time);
	struct server_thread *thread = server_thread(state, event);
	const char *name = event->spec->name;
	enum cause cause = strstr(name, "vers") ? CAUSE_BAD_VERSION :
			   strstr(name, "parse") ? CAUSE_BAD_CHUNK : CAUSE_BAD_HEADER;

	receive_take(state, event);
	call_bind(state, thread, NULL);
	forget_header(thread);
	thread->bad_header = true;
	signal_printf(&at, SIGNAL_PROTOCOL_ERROR, cause,
		      "the server could not parse the header of xid 0x%08x (%s)",
		      (u32)event_number(event, F_XID), name);
}

/* The client's RDMA_DONE and RDMA_ERROR messages need no answer. */
static void ignores_message(void *state, const struct event *event)
{
	receive_take(state, event);
}

static void chunk_too_small(void *state, const struct event *event)
{
	struct call *call = call_of_thread(state, event);
	struct signal_origin at;

	/* svcrdma_err_chunk repeats the more exact event, where the kernel has one. */
	if (!call || call->status == -EIO)
		return;
	call->status = -EIO;
	at = link_origin(state, call_link(state, call), event->time);
	signal_printf(&at, SIGNAL_PROTOCOL_ERROR, CAUSE_BAD_CHUNK,
		      "the chunks of xid 0x%08x do not fit its data (%s)", call->xid,
		      event->spec->name);
}

/* The low half of the pointer that the oldest kernels give serves as a completion id. */
#define POST_FIELDS	CID_FIELDS, NUMBER("cqe", F_CID)
#define POST_NEEDS	.needs = "cq_id|cqe completion_id|cqe"
#define COMPLETION(name, handler, what) {						\
	"rpcrdma", name, handler, PROFILE_DEFAULT, { POST_FIELDS, STATUS_FIELDS },	\
	{ CID_TEXT " " STATUS_TEXT, CID_TEXT, "cqe={cqe:x} *" STATUS_TEXT }, POST_NEEDS, what }
#define HEADER_EVENT(name, handler)							\
	{ "rpcrdma", "svcrdma_decode_" name "_err", handler, PROFILE_DEFAULT,		\
	  { CID_FIELDS, XID_FIELD }, { CID_TEXT " xid={xid}", CID_TEXT }, .needs = "cq_id" }, \
	{ "rpcrdma", "svcrdma_decode_" name, handler, PROFILE_DEFAULT, { XID_FIELD }, .needs = "" }

static const struct event_spec rdma_specs[] = {
	{ "rpcrdma", "svcrdma_wc_recv", receives, PROFILE_DEFAULT, { CID_FIELDS }, { CID_TEXT },
	  .tells = "how long calls wait for a thread" },
	{ "rpcrdma", "svcrdma_decode_rseg", decodes_read, PROFILE_DEFAULT,
	  { SEGMENT_FIELDS }, { "*position=* " SEGMENT_TEXT } },
	{ "rpcrdma", "svcrdma_decode_wseg", decodes_write, PROFILE_FULL,
	  { NUMBER("cq_id", F_CQ), SEGMENT_FIELDS },
	  { "cq*id={cq_id} *segno=* " SEGMENT_TEXT, SEGMENT_TEXT }, .needs = "length handle" },
	{ "rpcrdma", "svcrdma_decode_rqst", decodes, PROFILE_DEFAULT,
	  { CID_FIELDS, XID_FIELD }, { CID_TEXT " xid={xid}", "xid={xid}" }, .needs = "xid" },
	{ "rpcrdma", "svcrdma_post_read_chunk", posts_read, PROFILE_DEFAULT,
	  { CID_FIELDS }, { CID_TEXT } },
	COMPLETION("svcrdma_wc_read", read_completes, "when and whether RDMA Reads succeeded"),
	{ "rpcrdma", "svcrdma_read_finished", resumes, PROFILE_DEFAULT,
	  { CID_FIELDS }, { CID_TEXT } },
	{ "rpcrdma", "svcrdma_post_write_chunk", posts_write, PROFILE_FULL },
	{ "rpcrdma", "svcrdma_post_reply_chunk", posts_reply_chunk, PROFILE_FULL },
	{ "rpcrdma", "svcrdma_encode_wseg", encodes_segment, PROFILE_DEFAULT,
	  { NUMBER("length", F_LENGTH) }, { "*segno=* {length}@", "{length}@" } },
	{ "rpcrdma", "svcrdma_send_pullup", fills_send, PROFILE_FULL,
	  { NUMBER("hdrlen", F_HEADER_LENGTH), NUMBER("msglen", F_LENGTH),
	    NUMBER("len", F_LENGTH) },
	  { "*hdr={hdrlen} msg={msglen}", "len={len}" }, .needs = "" },
	{ "rpcrdma", "svcrdma_dma_map_page", fills_send, PROFILE_FULL,
	  { NUMBER("length", F_LENGTH) }, .needs = "" },
	{ "rpcrdma", "svcrdma_post_send", posts_send, PROFILE_DEFAULT,
	  { POST_FIELDS, NUMBER("inv_rkey", F_HANDLE) },
	  { CID_TEXT " *inv_rkey={inv_rkey}", CID_TEXT, "cqe={cqe:x} *inv_rkey={inv_rkey}" },
	  POST_NEEDS },
	COMPLETION("svcrdma_wc_send", send_completes, "whether replies were delivered"),
	{ "rpcrdma", "svcrdma_send_err", cannot_reply, PROFILE_DEFAULT, { XID_FIELD } },
	HEADER_EVENT("short", rejects_header), HEADER_EVENT("badvers", rejects_header),
	HEADER_EVENT("badproc", rejects_header), HEADER_EVENT("parse", rejects_header),
	HEADER_EVENT("drop", ignores_message),
	{ "rpcrdma", "svcrdma_small_wrch_err", chunk_too_small, PROFILE_DEFAULT },
	{ "rpcrdma", "svcrdma_page_overrun_err", chunk_too_small, PROFILE_DEFAULT },
	{ "rpcrdma", "svcrdma_err_chunk", chunk_too_small, PROFILE_DEFAULT, { XID_FIELD } },

	/* Up to 5.15. */
	COMPLETION("svcrdma_wc_receive", receive_completes,
		   "how long calls wait for a thread, and whether Receives failed"),
	COMPLETION("svcrdma_wc_write", write_completes, "whether RDMA Writes failed"),
	/* Up to 5.10. */
	{ "rpcrdma", "svcrdma_send_rseg", builds_read, PROFILE_DEFAULT,
	  { SEGMENT_FIELDS }, { SEGMENT_TEXT } },
	{ "rpcrdma", "svcrdma_post_chunk", posts_chunk, PROFILE_DEFAULT,
	  { CID_FIELDS }, { CID_TEXT } },
	/* 5.4 and RHEL 8.3, where these two come just before the Read is posted. */
	{ "rpcrdma", "svcrdma_encode_read", posts_chunk, PROFILE_DEFAULT },
	{ "rpcrdma", "svcrdma_encode_pzr", posts_chunk, PROFILE_DEFAULT },
	{ "rpcrdma", "svcrdma_encode_rseg", builds_read, PROFILE_DEFAULT,
	  { SEGMENT_FIELDS }, { SEGMENT_TEXT } },
	{ "rpcrdma", "svcrdma_send_failed", cannot_reply, PROFILE_DEFAULT, { XID_FIELD } },
	{ "rpcrdma", "svcrdma_*" },
	{}
};

const struct event_family nfs_server_rdma_events = {
	.coverage = {
		.protocol = PROTOCOL_NFS,
		.name = "server",
		.side = SIDE_SERVER,
		.events = "-e rpcrdma",
		.adds = "whether time goes to the network, the wait for a thread or the disk",
	},
	.proves_rdma = true,
	.specs = rdma_specs,
};
