// SPDX-License-Identifier: GPL-2.0
/* The client's events about one RPC, from its task's start to its end. */
#include <errno.h>
#include <stdio.h>

#include "protocol/nfs/handlers/handlers.h"

static void note_owner(struct rpc *rpc, const struct event *event)
{
	rpc->process = event_process(event);
	rpc->pid = event->pid;
}

static void task_begins(void *state, const struct event *event)
{
	struct nfs *nfs = state;
	struct rpc *rpc = rpc_begin(nfs, event);
	struct thread *thread;

	client_host(nfs, event->host)->has_tasks = true;
	if (!rpc)
		return;
	rpc->begun_ns = event->time;
	/* Only this event runs in the caller; the rest may be in a worker. */
	note_owner(rpc, event);
	thread = nfs_thread(nfs, event);
	rpc->io = thread->client.next_io;
	thread->client.next_io = FILE_IO_UNKNOWN;
}

static void note_procedure(struct rpc *rpc, const struct event *event)
{
	static const char *const labels[] = { [2] = "NFSv2", [3] = "NFSv3", [4] = "NFSv4" };
	const char *program = event_string(event, F_PROGRAM);
	u64 version = event_number(event, F_VERSION);

	rpc->op = event_string(event, F_PROCEDURE);
	if (!program)
		return;
	rpc->callback = strcmp(program, "nfs4_cb") == 0;
	if (strcmp(program, "nfs") == 0 && version < ARRAY_SIZE(labels))
		rpc->label = labels[version];
}

static void stop_slot_wait(struct rpc *rpc, s64 time_ns)
{
	if (known(rpc->no_slot_ns))
		rpc->slot_wait_ns += time_ns - rpc->no_slot_ns;
	rpc->no_slot_ns = UNKNOWN;
}

/* A task that has ended may call again, as after NFS4ERR_DELAY. That is a new RPC. */
static struct rpc *restart(struct nfs *nfs, struct rpc *earlier, const struct event *event)
{
	struct rpc *rpc = rpc_begin(nfs, event);

	rpc->begun_ns = event->time;
	rpc->process = earlier->process;
	rpc->pid = earlier->pid;
	rpc->io = earlier->io;
	if (rpc_is_held(nfs, earlier))
		backoff_continue(nfs, rpc, earlier);
	return rpc;
}

static void task_calls(void *state, const struct event *event)
{
	struct nfs *nfs = state;
	struct rpc *rpc = rpc_find(nfs, event->host, event_task(event));

	rpc = rpc && known(rpc->ended_ns) ? restart(nfs, rpc, event) : rpc_of(nfs, event);
	if (!rpc)
		return;
	if (!known(rpc->begun_ns) && !rpc->attempts)
		rpc->begun_ns = event->time;
	stop_slot_wait(rpc, event->time);
	note_procedure(rpc, event);
	if (nfs->client.held.count && !rpc->backoff.tries)
		backoff_continue_thread(nfs, rpc);
}

static void task_reserves(void *state, const struct event *event)
{
	rpc_of(state, event);
}

static void timer_fires(void *state, const struct event *event)
{
	struct rpc *rpc = rpc_find_xid(state, event->host, event_number(event, F_XID));

	if (!rpc || known(rpc->answered_ns))
		return;
	rpc_touch(state, rpc, event);
	nfs_thread(state, event)->saw_failure = rpc->transport;
	transport_rpc_timed_out(state, rpc, event->time);
}

static bool queue_ends_with(const struct event *event, const char *name)
{
	const struct value *queue = &event->values[F_NAME];
	size_t length = strlen(name);

	return event_has(event, F_NAME) && queue->length >= length &&
	       memcmp(queue->bytes + queue->length - length, name, length) == 0;
}

static void task_sleeps(void *state, const struct event *event)
{
	struct nfs *nfs = state;
	struct rpc *rpc = rpc_find(nfs, event->host, event_task(event));
	struct client_thread *thread = &nfs_thread(nfs, event)->client;
	struct transport *connecting = thread->connecting;

	thread->connecting = NULL;
	if (!rpc)
		return;
	rpc_touch(nfs, rpc, event);
	if (queue_ends_with(event, "xprt_pending")) {
		/* The task that starts a connect sleeps next, and is told how it went. */
		if (connecting)
			connecting->starter = event_task(event);
		if (connecting && !rpc->transport)
			transport_adopt(connecting, rpc);
	} else if (known(rpc->ended_ns)) {
		rpc->backoff.task_sleeps |= queue_ends_with(event, "delayq");
	} else if (queue_ends_with(event, "Slot table")) {
		rpc->no_slot_ns = min_known(rpc->no_slot_ns, event->time);
	}
	forced_close_explain(nfs, rpc, event);
}

static void task_gives_up(void *state, const struct event *event)
{
	struct rpc *rpc = rpc_find(state, event->host, event_task(event));

	if (!rpc)
		return;
	rpc_touch(state, rpc, event);
	rpc->timed_out |= (s32)event_number(event, F_STATUS) == -ETIMEDOUT;
}

static void task_resends(void *state, const struct event *event)
{
	struct rpc *rpc = rpc_of(state, event);
	u32 attempts = event_number(event, F_COUNT);

	if (rpc && attempts > rpc->attempts && attempts <= UINT16_MAX)
		rpc->attempts = attempts;
}

static void task_ends(void *state, const struct event *event)
{
	struct nfs *nfs = state;
	struct rpc *rpc = rpc_of(nfs, event);

	client_host(nfs, event->host)->has_ends = true;
	if (!rpc)
		return;
	rpc->status = (s32)event_number(event, F_STATUS);
	rpc->has_status = true;
	rpc->ended_ns = event->time;
	stop_slot_wait(rpc, event->time);
	forced_close_explain(nfs, rpc, event);
	backoff_note_end(nfs, rpc);
	nfs_thread(nfs, event)->client.ended_task = event_task(event);
	/* rpc_stats_latency follows for a task that has an xid. */
	if (!client_host(nfs, event->host)->has_stats || (!rpc->has_xid && known(rpc->begun_ns)))
		rpc_end(nfs, rpc, event->time);
}

static s64 microseconds(const struct event *event, unsigned int slot)
{
	u64 value = event_number(event, slot);

	return event_has(event, slot) && value < BIT(40) ? (s64)value * NSEC_PER_USEC : UNKNOWN;
}

static void task_reports(void *state, const struct event *event)
{
	struct nfs *nfs = state;
	struct rpc *rpc = rpc_find(nfs, event->host, event_task(event));
	u32 xid = event_number(event, F_XID);

	client_host(nfs, event->host)->has_ends = true;
	client_host(nfs, event->host)->has_stats = true;
	if (rpc && rpc->has_status && !known(rpc->execute_ns) &&
	    (!rpc->has_xid || rpc->xid == xid)) {
		rpc_touch(nfs, rpc, event);
		rpc_set_xid(nfs, rpc, xid);
	} else {
		rpc = rpc_of(nfs, event);
	}
	if (!rpc)
		return;

	note_procedure(rpc, event);
	rpc->backlog_ns = microseconds(event, F_BACKLOG);
	rpc->rtt_ns = microseconds(event, F_RTT);
	rpc->execute_ns = microseconds(event, F_EXECUTE);
	if (known(rpc->begun_ns) && known(rpc->execute_ns)) {
		session_time_sample(nfs->session, event->time - rpc->begun_ns, rpc->execute_ns);
		client_host(nfs, event->host)->measured_ns += event->time - rpc->begun_ns;
		client_host(nfs, event->host)->reported_ns += rpc->execute_ns;
	}
	if (!rpc->has_status)
		nfs_thread(nfs, event)->client.ended_task = event_task(event);
	if (!known(rpc->answered_ns))
		join_rpc(nfs, rpc);
	rpc_end(nfs, rpc, event->time);
}

static void task_connect_result(void *state, const struct event *event)
{
	struct rpc *rpc = rpc_find(state, event->host, event_task(event));
	s32 status = (s32)event_number(event, F_STATUS);

	if (!rpc)
		return;
	rpc_touch(state, rpc, event);
	if (!rpc->transport || !rpc->transport->connecting ||
	    rpc->transport->starter != event_task(event))
		return;
	/* The task may give up while the connect goes on. */
	rpc->transport->timed_out = status == -ETIMEDOUT;
	/* A failure before the request is sent shows nowhere else. */
	if (status == -ENETUNREACH || status == -EHOSTUNREACH || status == -EPROTO ||
	    status == -ENODEV || status == -ENOMEM)
		transport_connect_failed(state, rpc->transport, event, status, NULL);
}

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

	if (!rpc)
		return;
	start_marshal(rpc);
	rpc->payload_bytes = (u32)event_number(event, F_LENGTH);
}

static void marshal_fails(void *state, const struct event *event)
{
	struct rpc *rpc = rdma_rpc_of(state, event);
	s32 error = (s32)event_number(event, F_STATUS);

	if (!rpc)
		return;
	rpc->chunks_stale = true;
	/* These only mean "later": no MR or send context is free, or no connection. */
	if (error != -EAGAIN && error != -ENOBUFS && error != -ENOTCONN)
		nfs_signal(state, event, rpc_connection(state, rpc), SIDE_CLIENT,
			   (struct signal){ .kind = SIGNAL_PROTOCOL_ERROR,
					    .cause = CAUSE_MARSHAL_FAILED },
			   "the client could not encode xid 0x%08x: %s", rpc->xid,
			   errno_name(error));
}

static void posts_send(void *state, const struct event *event)
{
	struct rpc *rpc = rdma_rpc_of(state, event);

	if (!rpc)
		return;
	stop_slot_wait(rpc, event->time);
	transport_send(state, rpc, event);
	if (known(rpc->no_mr_ns))
		rpc->mr_wait_ns += event->time - rpc->no_mr_ns;
	rpc->no_mr_ns = UNKNOWN;
	if (!rpc->attempts++)
		rpc->first_sent_ns = event->time;
	rpc->sent_ns = event->time;
	rpc->answered_ns = UNKNOWN;
	rpc->send_cid = event_number(event, F_CID);
	rpc->chunks_stale = true;
}

static void receives(void *state, const struct event *event)
{
	struct nfs *nfs = state;

	client_host(nfs, event->host)->has_receives = true;
	if (event_number(event, F_STATUS) == WC_SUCCESS) {
		struct thread *thread = nfs_thread(nfs, event);

		thread->client.receive_cq = event_number(event, F_CQ);
		thread->client.replied_on = NULL;
		thread->saw_failure = false;
	}
	transport_completion(nfs, event);
}

static void gets_reply(void *state, const struct event *event)
{
	struct nfs *nfs = state;
	struct rpc *rpc = rdma_rpc_of(nfs, event);
	struct thread *thread = nfs_thread(nfs, event);

	if (!rpc)
		return;
	if (!rpc->transport)
		transport_of_reply(nfs, rpc, thread->client.receive_cq);
	if (thread->client.receive_cq != NO_CQ)
		rpc->transport->receive_cq = thread->client.receive_cq;
	thread->client.receive_cq = NO_CQ;
	thread->client.replied_on = rpc->transport;
	rpc->transport->connection->credits = (u32)event_number(event, F_CREDITS);
	join_rpc(nfs, rpc);
	rpc_answered(nfs, rpc, event->time);
}

static void gets_error_reply(void *state, const struct event *event)
{
	struct nfs *nfs = state;
	struct rpc *rpc = rpc_find(nfs, event->host, event_task(event));
	enum cause cause = CAUSE_BAD_HEADER;
	const char *what = "an error that the client does not know";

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
	nfs_signal(nfs, event, rpc ? rpc_connection(nfs, rpc) : NULL, SIDE_CLIENT,
		   (struct signal){ .kind = SIGNAL_PROTOCOL_ERROR, .cause = cause },
		   "the server answered xid 0x%08x with %s", (u32)event_number(event, F_XID), what);
}

static void gets_bad_reply(void *state, const struct event *event)
{
	struct transport *transport = transport_of_cq(state, event->host,
						      nfs_thread(state, event)->client.receive_cq);
	bool version = strstr(event->spec->name, "vers");

	nfs_signal(state, event, transport ? transport->connection : NULL, SIDE_CLIENT,
		   (struct signal){ .kind = SIGNAL_PROTOCOL_ERROR,
				    .cause = version ? CAUSE_BAD_VERSION : CAUSE_BAD_HEADER },
		   "the client could not parse the reply to xid 0x%08x (%s)",
		   (u32)event_number(event, F_XID), event->spec->name);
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
	rpc->transport = transport_of_cq(nfs, event->host,
					 nfs_thread(nfs, event)->client.receive_cq);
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

/* For events that only add to what "show" lists. */
void rpc_mention(void *state, const struct event *event)
{
	struct rpc *rpc = rpc_find(state, event->host, event_task(event));

	if (rpc)
		rpc_touch(state, rpc, event);
}

#define XID_FIELD	NUMBER("xid", F_XID)
#define XID_TEXT	TASK_TEXT " xid={xid}"
#define PROCEDURE_FIELDS \
	STRING("progname", F_PROGRAM), NUMBER("version", F_VERSION), STRING("procname", F_PROCEDURE)
#define PROCEDURE_TEXT	"{progname}v{version} {procname}"

static const struct event_spec rpc_specs[] = {
	{ "sunrpc", "rpc_task_begin", task_begins, PROFILE_DEFAULT,
	  { TASK_FIELDS }, { TASK_TEXT } },
	{ "sunrpc", "rpc_request", task_calls, PROFILE_DEFAULT,
	  { TASK_FIELDS, PROCEDURE_FIELDS }, { TASK_TEXT " " PROCEDURE_TEXT " (" } },
	{ "sunrpc", "xprt_reserve", task_reserves, PROFILE_DEFAULT,
	  { TASK_FIELDS, XID_FIELD }, { XID_TEXT } },
	{ "sunrpc", "rpc_task_sleep", task_sleeps, PROFILE_DEFAULT,
	  { TASK_FIELDS, STRING("q_name", F_NAME) }, { TASK_TEXT " *queue={q_name:*}" } },
	{ "sunrpc", "xprt_timer", timer_fires, PROFILE_DEFAULT, { XID_FIELD }, { "*xid={xid}" } },
	{ "sunrpc", "rpc_connect_status", task_connect_result, PROFILE_DEFAULT,
	  { TASK_FIELDS, NUMBER("status", F_STATUS) }, { TASK_TEXT " status={status}" } },
	{ "sunrpc", "xprt_retransmit", task_resends, PROFILE_DEFAULT,
	  { TASK_FIELDS, XID_FIELD, NUMBER("ntrans", F_COUNT) },
	  { XID_TEXT " *ntrans={ntrans}" } },
	{ "sunrpc", "rpc_task_end", task_ends, PROFILE_DEFAULT,
	  { TASK_FIELDS, NUMBER("status", F_STATUS) }, { TASK_TEXT " *status={status}" } },
	{ "sunrpc", "rpc_stats_latency", task_reports, PROFILE_DEFAULT,
	  { TASK_FIELDS, XID_FIELD, PROCEDURE_FIELDS, NUMBER("backlog", F_BACKLOG),
	    NUMBER("rtt", F_RTT), NUMBER("execute", F_EXECUTE) },
	  { XID_TEXT " " PROCEDURE_TEXT " backlog={backlog} rtt={rtt} execute={execute}" } },
	{ "sunrpc", "rpc_call_status", rpc_mention, PROFILE_FULL, { TASK_FIELDS }, { TASK_TEXT } },
	{ "sunrpc", "rpc_task_timeout", rpc_mention, PROFILE_FULL, { TASK_FIELDS }, { TASK_TEXT } },
	{ "sunrpc", "rpc_call_rpcerror", task_gives_up, PROFILE_DEFAULT,
	  { TASK_FIELDS, NUMBER("rpc_status", F_STATUS) },
	  { TASK_TEXT " *rpc_status={rpc_status}" } },
	{}
};

const struct event_family nfs_client_rpc_events = {
	.coverage = {
		.protocol = PROTOCOL_NFS,
		.name = "client_rpc",
		.side = SIDE_CLIENT,
		.events = "-e sunrpc",
		.adds = "each request's operation, process and result, and the client's own stages",
	},
	.specs = rpc_specs,
};

static const struct event_spec rdma_specs[] = {
	{ "rpcrdma", "xprtrdma_chunk_read", encodes_read, PROFILE_DEFAULT,
	  { TASK_FIELDS, SEGMENT_FIELDS }, { TASK_TEXT " pos=* " SEGMENT_TEXT } },
	{ "rpcrdma", "xprtrdma_chunk_write", encodes_write, PROFILE_DEFAULT,
	  { TASK_FIELDS, SEGMENT_FIELDS }, { TASK_TEXT " " SEGMENT_TEXT } },
	{ "rpcrdma", "xprtrdma_chunk_reply", encodes_reply, PROFILE_DEFAULT,
	  { TASK_FIELDS, SEGMENT_FIELDS }, { TASK_TEXT " " SEGMENT_TEXT } },
	{ "rpcrdma", "xprtrdma_marshal", marshals, PROFILE_FULL,
	  { TASK_FIELDS, XID_FIELD, NUMBER("pagelen", F_LENGTH) },
	  { XID_TEXT " hdr=* xdr=*/{pagelen}/" } },
	{ "rpcrdma", "xprtrdma_marshal_failed", marshal_fails, PROFILE_DEFAULT,
	  { TASK_FIELDS, XID_FIELD, NUMBER("ret", F_STATUS) }, { XID_TEXT " ret={ret}" } },
	{ "rpcrdma", "xprtrdma_post_send", posts_send, PROFILE_DEFAULT,
	  { TASK_FIELDS, CID_FIELDS }, { TASK_TEXT " " CID_TEXT } },
	{ "rpcrdma", "xprtrdma_wc_receive", receives, PROFILE_DEFAULT,
	  { CID_FIELDS, STATUS_FIELDS }, { CID_TEXT " " STATUS_TEXT } },
	{ "rpcrdma", "xprtrdma_reply", gets_reply, PROFILE_DEFAULT,
	  { TASK_FIELDS, XID_FIELD, NUMBER("credits", F_CREDITS) },
	  { XID_TEXT " credits={credits}" } },
	{ "rpcrdma", "xprtrdma_err_vers", gets_error_reply, PROFILE_DEFAULT,
	  { TASK_FIELDS, XID_FIELD }, { XID_TEXT } },
	{ "rpcrdma", "xprtrdma_err_chunk", gets_error_reply, PROFILE_DEFAULT,
	  { TASK_FIELDS, XID_FIELD }, { XID_TEXT } },
	{ "rpcrdma", "xprtrdma_err_unrecognized", gets_error_reply, PROFILE_DEFAULT,
	  { TASK_FIELDS, XID_FIELD }, { XID_TEXT } },
	{ "rpcrdma", "xprtrdma_reply_vers_err", gets_bad_reply, PROFILE_DEFAULT, { XID_FIELD } },
	{ "rpcrdma", "xprtrdma_reply_short_err", gets_bad_reply, PROFILE_DEFAULT, { XID_FIELD } },
	{ "rpcrdma", "xprtrdma_reply_hdr_err", gets_bad_reply, PROFILE_DEFAULT, { XID_FIELD } },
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
	.specs = rdma_specs,
};
