// SPDX-License-Identifier: GPL-2.0
/* sunrpc's events about one RPC on the client, from its task's start to its end. */
#include <errno.h>

#include "protocol/nfs/handlers/client.h"

/* An RPC that fails to transmit this often in a row is going round in circles. */
#define TRANSMIT_LOOP_MIN	5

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
	rpc_stop_slot_wait(rpc, event->time);
	note_procedure(rpc, event);
	if (nfs->client.held.count && !rpc->backoff.tries)
		backoff_continue_thread(nfs, rpc);
}

static void task_reserves(void *state, const struct event *event)
{
	struct rpc *rpc = rpc_of(state, event);

	if (!rpc)
		return;
	rpc->transport_name = event_transport_name(event);
	if (!client_host(state, event->host)->has_rpcrdma)
		sunrpc_reserved(state, rpc);
}

/* These mean "later": after a reconnect, or once a credit, an MR or a new encoding is there. */
static bool is_transient(int status)
{
	return status == -ENOTCONN || status == -EBADSLT || status == -EAGAIN || status == -EBADMSG;
}

static void task_transmits(void *state, const struct event *event)
{
	int status = (s32)event_number(event, F_STATUS);
	struct signal_origin at;
	struct rpc *rpc;

	if (status >= 0 ? client_host(state, event->host)->has_rpcrdma : is_transient(status))
		return;
	rpc = rpc_of(state, event);
	if (!rpc || rpc->callback)
		return;
	if (status >= 0) {
		sunrpc_transmitted(state, rpc, event);
		return;
	}
	if (rpc->failed_transmits == TRANSMIT_LOOP_MIN ||
	    ++rpc->failed_transmits < TRANSMIT_LOOP_MIN)
		return;
	if (!rpc_is_rdma(state, rpc)) {
		client_host(state, event->host)->unproven_failures++;
		return;
	}
	at = client_origin(state, rpc->transport, event->time);
	signal_printf(&at, SIGNAL_POST_FAILED, CAUSE_TRANSMIT_LOOP,
		      "the client failed to transmit %s xid 0x%08x %u times in a row: %s",
		      rpc->op ? rpc->op : "RPC", rpc->xid, TRANSMIT_LOOP_MIN, status_name(status));
}

static void timer_fires(void *state, const struct event *event)
{
	struct rpc *rpc = rpc_find_xid(state, event->host, event_number(event, F_XID));

	if (!rpc || known(rpc->answered_ns))
		return;
	rpc_touch(state, rpc, event);
	if (!client_host(state, event->host)->has_rpcrdma)
		sunrpc_names_peer(state, rpc, event);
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

	client_host(nfs, event->host)->has_sleeps = true;
	thread->connecting = NULL;
	if (!rpc)
		return;
	rpc_touch(nfs, rpc, event);
	if (queue_ends_with(event, "xprt_pending")) {
		/* The task that starts a connect sleeps next, and is told how it went. */
		if (connecting)
			connecting->starter = event_task(event);
		if (connecting && !rpc->transport)
			rpc_assign(nfs, rpc, connecting);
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
	rpc_stop_slot_wait(rpc, event->time);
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
	if (!client_host(nfs, event->host)->has_rpcrdma)
		sunrpc_task_ended(nfs, rpc, event->time);
	/* Where no rpc_task_end says otherwise, one that got no reply ended with its last error. */
	if (!rpc->has_status && !rpc->rtt_ns && rpc->connect_error)
		rpc->status = rpc->connect_error;
	if (!known(rpc->answered_ns))
		join_rpc(nfs, rpc);
	rpc_end(nfs, rpc, event->time);
}

static void task_connect_result(void *state, const struct event *event)
{
	struct rpc *rpc = rpc_find(state, event->host, event_task(event));
	s32 status = (s32)event_number(event, F_STATUS);

	if (rpc)
		rpc_touch(state, rpc, event);
	else if (status == -EIO)
		rpc = rpc_of(state, event);
	if (!rpc)
		return;
	if (status_class(status) == STATUS_FAILURE)
		rpc->connect_error = status;
	if (!client_host(state, event->host)->has_rpcrdma) {
		sunrpc_connect_ended(state, rpc, event);
		return;
	}
	if (!rpc->transport || !rpc->transport->connecting ||
	    rpc->transport->starter != event_task(event))
		return;
	/* The task may give up while the connect goes on. */
	rpc->transport->connect_overdue = status == -ETIMEDOUT;
	/* A failure before the request is sent shows nowhere else. */
	if (status == -ENETUNREACH || status == -EHOSTUNREACH || status == -EPROTO ||
	    status == -ENODEV || status == -ENOMEM)
		transport_connect_failed(state, rpc->transport, event->time, status, NULL);
}

void rpc_mention(void *state, const struct event *event)
{
	struct rpc *rpc = rpc_find(state, event->host, event_task(event));

	if (rpc)
		rpc_touch(state, rpc, event);
}

#define PROCEDURE_FIELDS \
	STRING("progname", F_PROGRAM), NUMBER("version", F_VERSION), STRING("procname", F_PROCEDURE)
#define PROCEDURE_TEXT	"{progname}v{version} {procname}"

static const struct event_spec specs[] = {
	{ "sunrpc", "rpc_task_begin", task_begins, PROFILE_DEFAULT,
	  { TASK_FIELDS }, { TASK_TEXT } },
	{ "sunrpc", "rpc_request", task_calls, PROFILE_DEFAULT,
	  { TASK_FIELDS, PROCEDURE_FIELDS }, { TASK_TEXT " " PROCEDURE_TEXT " (" } },
	{ "sunrpc", "xprt_reserve", task_reserves, PROFILE_DEFAULT,
	  { TASK_FIELDS, XID_FIELD, NUMBER("xprt_id", F_XPRT) },
	  { TASK_TEXT " xid={xid}", TASK_TEXT " xprt={xprt_id} xid={xid}" }, TASK_NEEDS " xid" },
	{ "sunrpc", "xprt_transmit", task_transmits, PROFILE_FULL,
	  { TASK_FIELDS, XID_FIELD, NUMBER("status", F_STATUS) },
	  { XID_TEXT " *status={status}" } },
	{ "sunrpc", "xprt_lookup_rqst", sunrpc_looks_up_reply, PROFILE_FULL,
	  { PEER_FIELDS, XID_FIELD, NUMBER("status", F_STATUS) },
	  { "*" PEER_TEXT " xid={xid} status={status}" } },
	{ "sunrpc", "rpc_task_sleep", task_sleeps, PROFILE_DEFAULT,
	  { TASK_FIELDS, STRING("q_name", F_NAME) }, { TASK_TEXT " *queue={q_name:*}" } },
	{ "sunrpc", "xprt_timer", timer_fires, PROFILE_DEFAULT,
	  { PEER_FIELDS, XID_FIELD }, { "*" PEER_TEXT " xid={xid}" } },
	{ "sunrpc", "rpc_connect_status", task_connect_result, PROFILE_DEFAULT,
	  { TASK_FIELDS, NUMBER("status", F_STATUS) }, { TASK_TEXT " *status={status}" } },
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
	.specs = specs,
};
