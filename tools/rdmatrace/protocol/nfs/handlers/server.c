// SPDX-License-Identifier: GPL-2.0
/*
 * The server's events about one call. Few of them carry its xid: the rest
 * belong to the call that their thread took up last.
 */
#include <errno.h>

#include "protocol/nfs/handlers/handlers.h"

static void receives(void *state, const struct event *event)
{
	receive_note(state, event);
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

	if (!thread->handle)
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

static void note_callback_link(struct nfs *nfs, struct rpc *rpc, const struct event *event, u32 cq)
{
	struct link *link = link_of_cq(nfs, event->host, cq);

	rpc->rdma = true;
	rpc->callback_sides |= SIDE_SERVER;
	if (link)
		rpc->callback_link = link;
	rpc_touch(nfs, rpc, event);
}

static void decodes(void *state, const struct event *event)
{
	struct nfs *nfs = state;
	struct server_thread *thread = decoding_thread(nfs, event);
	struct rpc *callback = rpc_find_callback(nfs, event_number(event, F_XID));
	s64 arrived_ns = receive_take(nfs, event);
	struct call *call;

	if (callback) {
		note_callback_link(nfs, callback, event, event_number(event, F_CQ));
		call_bind(nfs, thread, NULL);
		forget_header(thread);
		return;
	}
	call = call_new(nfs, thread, event);
	call->receive_cq = event_number(event, F_CQ);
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
	struct nfs *nfs = state;
	struct call *call = call_of_thread(nfs, event);
	struct entry *stale;
	u64 receive;

	if (!call)
		return;
	call->read_posted_ns = event->time;
	call_await(nfs, call, event);
	receive = key_pair(call->receive_cq, call->receive_cid);
	stale = table_find(&nfs->server.calls_by_receive, call->host, receive);
	if (stale)
		table_remove(&nfs->server.calls_by_receive, stale);
	table_add(&nfs->server.calls_by_receive, &call->by_receive, call->host, receive);
}

static void read_completes(void *state, const struct event *event)
{
	struct call *call = call_take_awaited(state, event);

	if (!call || known(call->ended_ns) || call_missed_events(state, call))
		return;
	call->read_done_ns = event->time;
	call_touch(state, call, event);
}

/* Since 6.8 the thread does not wait for the Read, and any other carries on. */
static void resumes(void *state, const struct event *event)
{
	struct nfs *nfs = state;
	u64 receive = key_pair(event_number(event, F_CQ), event_number(event, F_CID));
	struct call *call = owner_of(table_find(&nfs->server.calls_by_receive, event->host, receive),
				     struct call, by_receive);

	if (call && call_missed_events(nfs, call))
		call = NULL;
	call_bind(nfs, server_thread(nfs, event), call);
	if (!call)
		return;
	call->resumed_ns = event->time;
	call_touch(nfs, call, event);
}

/* For a call that was deferred, or whose thread's last events are not in the trace. */
static struct call *take_up(struct nfs *nfs, const struct event *event)
{
	struct call *call = call_find_running(nfs, event->host, event_number(event, F_XID));

	if (!call)
		return call_new(nfs, server_thread(nfs, event), event);
	call_bind(nfs, server_thread(nfs, event), call);
	call_touch(nfs, call, event);
	return call;
}

static void processes(void *state, const struct event *event)
{
	static const char *const labels[] = { [2] = "NFSv2", [3] = "NFSv3", [4] = "NFSv4" };
	u64 version = event_number(event, F_VERSION);
	struct call *call = call_of_thread(state, event);
	struct nfs *nfs = state;
	struct address client;

	/* The client's callback service has no address to show. */
	if (!event_address(event, F_PEER, &client))
		return;
	if (!call || known(call->ended_ns))
		call = take_up(nfs, event);
	if (known(call->read_posted_ns) && !known(call->resumed_ns))
		call->resumed_ns = event->time;
	call->processed = true;
	call->client = client.host;
	call->op = event_string(event, F_PROCEDURE);
	if (version < ARRAY_SIZE(labels))
		call->label = labels[version];
	if (call->rdma)
		call_link(nfs, call);
}

static void reports(void *state, const struct event *event)
{
	struct call *call = call_of_thread(state, event);
	u64 execute_us = event_number(event, F_EXECUTE);
	struct nfs *nfs = state;
	s64 since_ns;

	if (!call)
		call = take_up(nfs, event);
	if (!call->op)
		call->op = event_string(event, F_PROCEDURE);
	if (execute_us >= BIT(40))
		return;
	call->execute_ns = (s64)execute_us * NSEC_PER_USEC;
	since_ns = known(call->read_posted_ns) ? call->resumed_ns : call->decoded_ns;
	if (known(since_ns))
		session_time_sample(nfs->session, event->time - since_ns, call->execute_ns);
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

static void posts_send(void *state, const struct event *event)
{
	struct call *call = call_of_thread(state, event);
	struct server_thread *thread;

	if (call) {
		call_await(state, call, event);
		call_prove_rdma(state, call);
		call_end(state, call, event->time);
		return;
	}
	thread = server_thread(state, event);
	thread->posted_ns = event->time;
	thread->posted_cq = event_number(event, F_CQ);
}

static void send_completes(void *state, const struct event *event)
{
	struct nfs *nfs = state;
	struct call *call = call_take_awaited(nfs, event);

	nfs->hosts[event->host].server.has_acks = true;
	if (call)
		call_acknowledged(nfs, call);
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

static void has_sent(void *state, const struct event *event)
{
	struct server_thread *thread = server_thread(state, event);
	struct call *call = call_of_thread(state, event);
	s64 posted_ns = thread->posted_ns;
	struct address client;

	/* A Send just before this shows that the call came over RDMA. */
	if (known(posted_ns) && (!call || !known(call->ended_ns))) {
		call = call ? call : take_up(state, event);
		event_address(event, F_PEER, &client);
		call->client = client.host;
		call->send_cq = thread->posted_cq;
		call->acknowledged = true;
		call_prove_rdma(state, call);
		call_end(state, call, posted_ns);
	} else if (call && call->rdma && !known(call->ended_ns)) {
		/* The Send's own event was lost. */
		call->acknowledged = true;
		call_end(state, call, event->time);
	}
	if (call && call->link && !call->link->endpoints.local.host)
		event_address(event, F_LOCAL, &call->link->endpoints.local);
	call_bind(state, thread, NULL);
}

/* The server's task for a callback transmits right after its Send. */
static void transmits(void *state, const struct event *event)
{
	struct rpc *rpc = rpc_find(state, event->host, event_task(event));
	struct server_thread *thread;

	if (!rpc || !rpc->callback)
		return;
	thread = server_thread(state, event);
	if (known(thread->posted_ns) && thread->posted_ns >= rpc->begun_ns) {
		note_callback_link(state, rpc, event, thread->posted_cq);
		rpc->attempts++;
	}
	thread->posted_ns = UNKNOWN;
}

static void rejects_header(void *state, const struct event *event)
{
	struct link *link = link_of_cq(state, event->host, event_number(event, F_CQ));
	struct server_thread *thread = server_thread(state, event);
	const char *name = event->spec->name;
	enum cause cause = strstr(name, "vers") ? CAUSE_BAD_VERSION :
			   strstr(name, "parse") ? CAUSE_BAD_CHUNK : CAUSE_BAD_HEADER;

	receive_take(state, event);
	call_bind(state, thread, NULL);
	forget_header(thread);
	thread->bad_header = true;
	nfs_signal(state, event, link ? link_connection(state, link) : NULL, SIDE_SERVER,
		   (struct signal){ .kind = SIGNAL_PROTOCOL_ERROR, .cause = cause },
		   "the server could not parse the header of xid 0x%08x (%s)",
		   (u32)event_number(event, F_XID), name);
}

static void chunk_too_small(void *state, const struct event *event)
{
	struct call *call = call_of_thread(state, event);

	if (!call)
		return;
	call->status = -EIO;
	nfs_signal(state, event, link_connection(state, call_link(state, call)), SIDE_SERVER,
		   (struct signal){ .kind = SIGNAL_PROTOCOL_ERROR, .cause = CAUSE_BAD_CHUNK },
		   "the chunks of xid 0x%08x do not fit its data (%s)", call->xid,
		   event->spec->name);
}

#define XID_FIELD	NUMBER("xid", F_XID)

static const struct event_spec rdma_specs[] = {
	{ "rpcrdma", "svcrdma_wc_recv", receives, PROFILE_DEFAULT, { CID_FIELDS }, { CID_TEXT } },
	{ "rpcrdma", "svcrdma_decode_rseg", decodes_read, PROFILE_DEFAULT,
	  { SEGMENT_FIELDS }, { "*position=* " SEGMENT_TEXT } },
	{ "rpcrdma", "svcrdma_decode_wseg", decodes_write, PROFILE_FULL,
	  { SEGMENT_FIELDS }, { "*segno=* " SEGMENT_TEXT } },
	{ "rpcrdma", "svcrdma_decode_rqst", decodes, PROFILE_DEFAULT,
	  { CID_FIELDS, XID_FIELD }, { CID_TEXT " xid={xid}" } },
	{ "rpcrdma", "svcrdma_post_read_chunk", posts_read, PROFILE_DEFAULT,
	  { CID_FIELDS }, { CID_TEXT } },
	{ "rpcrdma", "svcrdma_wc_read", read_completes, PROFILE_DEFAULT,
	  { CID_FIELDS }, { CID_TEXT } },
	{ "rpcrdma", "svcrdma_read_finished", resumes, PROFILE_DEFAULT,
	  { CID_FIELDS }, { CID_TEXT } },
	{ "rpcrdma", "svcrdma_post_write_chunk", posts_write, PROFILE_FULL },
	{ "rpcrdma", "svcrdma_post_reply_chunk", posts_reply_chunk, PROFILE_FULL },
	{ "rpcrdma", "svcrdma_encode_wseg", encodes_segment, PROFILE_DEFAULT,
	  { NUMBER("length", F_LENGTH) }, { "*segno=* {length}@" } },
	{ "rpcrdma", "svcrdma_send_pullup", fills_send, PROFILE_FULL,
	  { NUMBER("hdrlen", F_HEADER_LENGTH), NUMBER("msglen", F_LENGTH) },
	  { "*hdr={hdrlen} msg={msglen}" } },
	{ "rpcrdma", "svcrdma_dma_map_page", fills_send, PROFILE_FULL,
	  { NUMBER("length", F_LENGTH) } },
	{ "rpcrdma", "svcrdma_post_send", posts_send, PROFILE_DEFAULT,
	  { CID_FIELDS }, { CID_TEXT } },
	{ "rpcrdma", "svcrdma_wc_send", send_completes, PROFILE_DEFAULT,
	  { CID_FIELDS }, { CID_TEXT } },
	{ "rpcrdma", "svcrdma_send_err", cannot_reply, PROFILE_DEFAULT, { XID_FIELD } },
	{ "rpcrdma", "svcrdma_decode_short_err", rejects_header, PROFILE_DEFAULT,
	  { CID_FIELDS }, { CID_TEXT } },
	{ "rpcrdma", "svcrdma_decode_badvers_err", rejects_header, PROFILE_DEFAULT,
	  { CID_FIELDS, XID_FIELD }, { CID_TEXT " xid={xid}" } },
	{ "rpcrdma", "svcrdma_decode_badproc_err", rejects_header, PROFILE_DEFAULT,
	  { CID_FIELDS, XID_FIELD }, { CID_TEXT " xid={xid}" } },
	{ "rpcrdma", "svcrdma_decode_parse_err", rejects_header, PROFILE_DEFAULT,
	  { CID_FIELDS, XID_FIELD }, { CID_TEXT " xid={xid}" } },
	{ "rpcrdma", "svcrdma_small_wrch_err", chunk_too_small, PROFILE_DEFAULT },
	{ "rpcrdma", "svcrdma_page_overrun_err", chunk_too_small, PROFILE_DEFAULT },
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

static const struct event_spec rpc_specs[] = {
	{ "sunrpc", "svc_process", processes, PROFILE_DEFAULT,
	  { ADDRESS("addr", F_PEER), XID_FIELD, NUMBER("vers", F_VERSION),
	    STRING("procedure", F_PROCEDURE) },
	  { "addr={addr} xid={xid} service=*vers={vers} proc={procedure}" } },
	{ "sunrpc", "svc_stats_latency", reports, PROFILE_FULL,
	  { XID_FIELD, STRING("procedure", F_PROCEDURE), NUMBER("execute", F_EXECUTE) },
	  { "xid={xid} *proc={procedure} execute-us={execute}" } },
	{ "sunrpc", "svc_send", has_sent, PROFILE_FULL,
	  { XID_FIELD, ADDRESS("server", F_LOCAL), ADDRESS("client", F_PEER) },
	  { "xid={xid} server={server} client={client}" } },
	{}
};

const struct event_family nfs_server_rpc_events = {
	.coverage = {
		.protocol = PROTOCOL_NFS,
		.name = "server_rpc",
		.side = SIDE_SERVER,
		.events = "-e sunrpc",
		.adds = "each call's operation and client address on the server",
	},
	.specs = rpc_specs,
};

static const struct event_spec callback_specs[] = {
	{ "sunrpc", "xprt_transmit", transmits, PROFILE_FULL, { TASK_FIELDS }, { TASK_TEXT } },
	{}
};

const struct event_family nfs_callback_events = {
	.coverage.protocol = PROTOCOL_NFS,
	.specs = callback_specs,
};
