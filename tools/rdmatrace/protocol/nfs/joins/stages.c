// SPDX-License-Identifier: GPL-2.0
/*
 * Makes one request, with stages that add up, from whichever halves were seen.
 *
 * Each stage ends at a milestone, and the milestones are visited in order. With
 * a task that begins at 0, a Send at 2, a Receive on the server at 12 and a
 * thread that takes it at 40, the stages begin: client_queue 2, to_server 10,
 * server_queue 28. Time that runs past a milestone which the trace lacks covers
 * more than one stage, and is booked as unknown.
 */
#include <errno.h>

#include "protocol/nfs/joins/client.h"
#include "protocol/nfs/joins/server.h"

/* Past this, the trace's clock and the kernel's figures cannot be mixed. */
#define CLOCK_MISMATCH	4

struct walk {
	struct request *request;
	bool skipped;		/* the milestone before was missing */
};

static void reach(struct walk *walk, enum stage stage, s64 time_ns)
{
	walk->skipped = !request_add_span(walk->request, walk->skipped ? STAGE_UNKNOWN : stage,
					  time_ns);
}

/* The same, but a pending request is still in the stage whose end is missing. */
static bool reach_or_wait(struct walk *walk, enum stage stage, s64 time_ns, s64 now_ns)
{
	bool waiting = !known(time_ns) && walk->request->outcome == OUTCOME_PENDING;

	reach(walk, stage, waiting ? now_ns : time_ns);
	return !waiting;
}

static s64 shifted(s64 time_ns, s64 by_ns)
{
	return known(time_ns) ? time_ns + by_ns : UNKNOWN;
}

/* From arrival to reply, with the server's times moved by @shift_ns. */
static bool walk_server(struct walk *walk, const struct call *call, s64 shift_ns, s64 now_ns)
{
	if (known(call->arrived_ns) &&
	    !reach_or_wait(walk, STAGE_SERVER_QUEUE, shifted(call->decoded_ns, shift_ns), now_ns))
		return false;
	if (known(call->read_posted_ns)) {
		if (!reach_or_wait(walk, STAGE_RDMA_READ,
				   shifted(call->read_done_ns, shift_ns), now_ns))
			return false;
		/* Before 6.8 the thread waits for its Read, and only sunrpc shows it go on. */
		if (known(call->resumed_ns) || (!call->thread && !known(call->ended_ns)))
			if (!reach_or_wait(walk, STAGE_SERVER_QUEUE,
					   shifted(call->resumed_ns, shift_ns), now_ns))
				return false;
	} else if (call->chunks[CHUNK_READ].segments) {
		walk->skipped = true;
	}
	return reach_or_wait(walk, STAGE_SERVER_EXECUTE, shifted(call->ended_ns, shift_ns), now_ns);
}

static s64 arrival(const struct call *call)
{
	return known(call->arrived_ns) ? call->arrived_ns : call->decoded_ns;
}

/* Whether @call is of the attempt that was sent last, and fits inside it. */
static bool splits_round_trip(struct nfs *nfs, const struct rpc *rpc, const struct call *call)
{
	s64 slack_ns = session_clock_slack(nfs->session);

	if (!call || !(known(call->arrived_ns) || server_host(nfs, call->host)->sunrpc_only))
		return false;
	if (!known(rpc->sent_ns) || call->dropped || arrival(call) < rpc->sent_ns - slack_ns)
		return false;
	if (!known(rpc->answered_ns))
		return true;
	return known(call->ended_ns) &&
	       call->ended_ns - arrival(call) <= rpc->answered_ns - rpc->sent_ns;
}

static bool walk_round_trip(struct nfs *nfs, struct walk *walk, const struct rpc *rpc,
			    const struct call *call, s64 now_ns)
{
	bool one_clock = call && call->host == rpc->host;
	enum stage outward = one_clock ? STAGE_TO_SERVER : STAGE_NETWORK;
	s64 shift_ns = 0;

	if (!splits_round_trip(nfs, rpc, call))
		return reach_or_wait(walk, STAGE_REMOTE, rpc->answered_ns, now_ns);

	/* Two clocks are not exact enough to say that a call came before it was sent. */
	if (known(rpc->answered_ns))
		shift_ns = min64(0, rpc->answered_ns - call->ended_ns);
	shift_ns = max64(shift_ns, rpc->sent_ns - arrival(call));
	/* Where the server shows no arrival, the way out takes in its wait for a thread. */
	reach(walk, known(call->arrived_ns) ? outward : STAGE_REMOTE, arrival(call) + shift_ns);
	return walk_server(walk, call, shift_ns, now_ns) &&
	       reach_or_wait(walk, one_clock ? STAGE_TO_CLIENT : STAGE_NETWORK, rpc->answered_ns,
			     now_ns);
}

/*
 * An RPC that is older than the trace may have been sent before, or have waited for a connect.
 * With sunrpc's events alone no wait can be told from those, and all stays the client's queue.
 */
static void walk_untraced(struct nfs *nfs, struct walk *walk, const struct rpc *rpc, s64 sent_ns)
{
	s64 traced_ns;

	if (known(rpc->begun_ns) || !client_host(nfs, rpc->host)->has_rpcrdma ||
	    !session_host(nfs->session, rpc->host)->has_time)
		return;
	traced_ns = min_known(session_host_start_ns(nfs->session, rpc->host), sent_ns);
	if (walk->request->start_ns < traced_ns)
		reach(walk, STAGE_UNKNOWN, traced_ns);
}

/* For what the events do not show, the kernel's own figures give three stages. */
static void walk_reported(struct nfs *nfs, struct walk *walk, const struct rpc *rpc)
{
	struct request *request = walk->request;
	s64 sent_ns;

	if (!known(rpc->backlog_ns) || rpc->rtt_ns <= 0)
		return;
	sent_ns = rpc->backlog_ns +
		  (rpc->backoff.tries ? rpc->ended_ns - rpc->execute_ns : request->start_ns);
	walk_untraced(nfs, walk, rpc, sent_ns);
	/* Its backlog takes in every attempt but the last. */
	reach(walk, rpc->attempts > 1 ? STAGE_UNKNOWN : STAGE_CLIENT_QUEUE, sent_ns);
	reach(walk, STAGE_REMOTE, sent_ns + rpc->rtt_ns);
	reach(walk, STAGE_CLIENT_FINISH, request->end_ns);
}

/* Whether it is the last of several tries, which stands for the whole wait. */
static bool carries_wait(const struct rpc *rpc)
{
	return rpc->backoff.tries && !rpc->backoff.repeated && !rpc->backoff.unsure;
}

static void walk_backoff(struct walk *walk, const struct rpc *rpc, s64 now_ns)
{
	struct request *request = walk->request;

	request->start_ns = rpc->backoff.began_ns;
	request->deferral = rpc->backoff.reason;
	request->deferrals = rpc->backoff.tries;
	reach(walk, STAGE_RETRY, known(rpc->begun_ns) ? rpc->begun_ns : now_ns);
	request->backoff_ns = request->spans[0].ns;
}

/* The latency is the kernel's own where it gives one, so that it matches mountstats. */
static void set_bounds(struct nfs *nfs, struct request *request, const struct rpc *rpc)
{
	const struct client_host *host = client_host(nfs, rpc->host);
	bool has_time = session_host(nfs->session, rpc->host)->has_time;

	request->start_ns = min_known(rpc->begun_ns, rpc->first_sent_ns);
	if (request->outcome == OUTCOME_PENDING)
		return;
	request->end_ns = rpc->ended_ns;
	/* After a try-again reply, its figure may take in the pause as well. */
	if (!known(rpc->execute_ns) || rpc->backoff.tries ||
	    (has_time && host->reported_ns / CLOCK_MISMATCH > host->measured_ns))
		return;
	/* It reads its clock a little before each event, and rounds to microseconds. */
	request->start_ns = min_known(request->start_ns, rpc->ended_ns - rpc->execute_ns);
	request->end_ns = max64(request->start_ns + rpc->execute_ns,
				has_time ? rpc->answered_ns : UNKNOWN);
}

static void time_rpc(struct nfs *nfs, struct request *request, const struct rpc *rpc,
		     const struct call *call)
{
	s64 now_ns = session_host_end_ns(nfs->session, rpc->host);
	bool completed = request->outcome != OUTCOME_PENDING;
	struct walk walk = { request };

	set_bounds(nfs, request, rpc);
	if (known(rpc->no_slot_ns) && known(now_ns))
		request->slot_wait_ns += max64(0, now_ns - rpc->no_slot_ns);
	if (carries_wait(rpc)) {
		walk_backoff(&walk, rpc, now_ns);
		if (!known(rpc->begun_ns))
			return;
	}
	if (!known(rpc->begun_ns) && !known(rpc->first_sent_ns))
		request->flags |= REQUEST_BEGAN_EARLIER;
	if (!known(request->start_ns))
		return;

	if (!session_host(nfs->session, rpc->host)->has_time) {
		request->latency_ns = completed ? rpc->execute_ns : UNKNOWN;
		if (known(request->latency_ns))
			walk_reported(nfs, &walk, rpc);
		return;
	}
	if (completed && (!known(rpc->sent_ns) || (!known(rpc->answered_ns) && rpc->rtt_ns > 0))) {
		walk_reported(nfs, &walk, rpc);
		return;
	}
	if (rpc->callback)
		return;

	walk_untraced(nfs, &walk, rpc, rpc->first_sent_ns);
	if (rpc->connected_ns > request->start_ns)
		request->connect_wait_ns = max64(0, rpc->connected_ns - request->start_ns -
						    request_spans_ns(request) - request->slot_wait_ns);
	/* Without sunrpc's events the request is first seen when it is sent. */
	if ((known(rpc->begun_ns) || known(rpc->execute_ns)) &&
	    !reach_or_wait(&walk, STAGE_CLIENT_QUEUE, rpc->first_sent_ns, now_ns))
		return;
	if (rpc->attempts > 1)
		reach(&walk, STAGE_RETRY, rpc->sent_ns);
	if (walk_round_trip(nfs, &walk, rpc, call, now_ns) && rpc->ended_ns != rpc->answered_ns)
		reach_or_wait(&walk, STAGE_CLIENT_FINISH, request->end_ns, now_ns);
}

static void time_call(struct nfs *nfs, struct request *request, const struct call *call)
{
	struct walk walk = { request };

	request->start_ns = min_known(call->first_arrived_ns, arrival(call));
	request->end_ns = call->ended_ns;
	if (!known(request->start_ns))
		request->flags |= REQUEST_BEGAN_EARLIER;
	if (!session_host(nfs->session, call->host)->has_time)
		return;
	if (known(call->first_arrived_ns))
		reach(&walk, STAGE_RETRY, arrival(call));
	walk_server(&walk, call, 0, session_host_end_ns(nfs->session, call->host));
}

static void set_error(struct request *request, const struct rpc *rpc, int status)
{
	enum status_class class = status_class(status);

	request->status = status_name(status);
	request->deferral = status_deferral(status);
	if (class == STATUS_FAILURE)
		request->outcome = OUTCOME_FAILED;
	if (class == STATUS_REFUSAL)
		request->flags |= REQUEST_REFUSED;
	if (class == STATUS_TRY_AGAIN && !(rpc && carries_wait(rpc)))
		request->flags |= REQUEST_TURNED_AWAY;
	/* A soft mount reports its timeouts as EIO. */
	if (rpc && (status == -ETIMEDOUT ||
		    (status == -EIO && rpc->timed_out && !known(rpc->answered_ns))))
		request->flags |= REQUEST_TIMED_OUT;
}

static void set_outcome(struct request *request, const struct rpc *rpc, const struct call *call)
{
	int status = rpc && (rpc->has_status || rpc->status) ? rpc->status :
		     call				     ? call->status :
							       0;

	request->outcome = OUTCOME_OK;
	if (status < 0)
		set_error(request, rpc, status);
	if (!rpc && call && call->dropped) {
		request->outcome = OUTCOME_FAILED;
		request->status = errno_name(ENOTCONN);
		request->flags |= REQUEST_FLUSHED;
	}
}

static void set_file(struct request *request, const struct file_io *io)
{
	if (io->device)
		request->device = io->device;
	request->file_id = max64(request->file_id, io->file_id);
	request->file_hash = max64(request->file_hash, io->file_hash);
	if (!known(request->offset))
		request->offset = io->offset;
}

static s64 first_positive(s64 a, s64 b)
{
	return a > 0 ? a : b > 0 ? b : UNKNOWN;
}

/* What was read or written, or else what was asked for. */
static s64 data_bytes(const struct request *request, const struct rpc *rpc, const struct call *call)
{
	bool reads = strcmp(request->op, "READ") == 0 || strcmp(request->op, "READ_PLUS") == 0;
	bool writes = strcmp(request->op, "WRITE") == 0;
	s64 bytes = UNKNOWN;

	if (!reads && !writes)
		return UNKNOWN;
	if (request->status)
		return 0;
	/* A task's status is the count, but for READ_PLUS, which decodes to 0. */
	if (rpc && rpc->has_status && (rpc->status > 0 || strcmp(request->op, "READ") == 0))
		return rpc->status;
	if (call)
		bytes = first_positive(reads ? call->written_bytes : 0, call->io.bytes);
	if (rpc)
		bytes = first_positive(bytes, first_positive(rpc->io.bytes, rpc->payload_bytes));
	return first_positive(bytes, request->chunks[reads ? CHUNK_WRITE : CHUNK_READ].bytes);
}

static void add_call(struct nfs *nfs, struct request *request, struct call *call)
{
	request->sides |= SIDE_SERVER;
	request->host = call->host;
	request->export_host = call->host;
	request->tag = call->xid;
	request->salt = call->salt;
	if (call->op)
		request->op = call->op;
	request->attempts = call->earlier_attempts + 1;
	request->executions = call_executions(call);
	request->arrived_ns = arrival(call);
	request->replied_ns = call->dropped ? UNKNOWN : call->ended_ns;
	memcpy(request->chunks, call->chunks, sizeof(request->chunks));
	set_file(request, &call->io);
	if (call->losses.first != call->losses.last)
		request->flags |= REQUEST_NEAR_LOSS;

	call_link(nfs, call);
	link_join_call(call);
	if (!call->rpc || call->link->transport || !call->rpc->transport)
		request->connection = link_connection(nfs, call->link);
}

static void add_rpc(struct nfs *nfs, struct request *request, const struct rpc *rpc)
{
	request->sides |= rpc->callback ? rpc->callback_sides : SIDE_CLIENT;
	request->host = rpc->host;
	request->tag = rpc->xid;
	request->salt = rpc->salt;
	if (rpc->op)
		request->op = rpc->op;
	request->attempts = max64(rpc->attempts, request->outcome != OUTCOME_PENDING);
	request->executions += rpc->executions;
	request->process = rpc->process;
	request->pid = rpc->pid;
	request->mrs = rpc->mr_count;
	request->mount_id = rpc->callback ? UNKNOWN : rpc->client;
	request->slot_wait_ns = rpc->slot_wait_ns;
	request->credit_wait_ns = rpc->credit_wait_ns;
	request->mr_wait_ns = rpc->mr_wait_ns;
	request->sent_ns = rpc->sent_ns;
	request->answered_ns = rpc->answered_ns;
	if (rpc->handle)
		memcpy(request->chunks, rpc->chunks, sizeof(request->chunks));
	set_file(request, &rpc->io);
	if (rpc->losses.first != rpc->losses.last)
		request->flags |= REQUEST_NEAR_LOSS;
	if (rpc->callback)
		request->flags |= REQUEST_CALLBACK;
	if (request->outcome == OUTCOME_PENDING && client_lacks_replies(nfs, rpc->host))
		request->flags |= REQUEST_END_UNRECORDED;

	if (rpc->transport)
		request->connection = rpc->transport->connection;
	else if (rpc->callback_link)
		request->connection = link_connection(nfs, rpc->callback_link);
}

void nfs_emit(struct nfs *nfs, struct rpc *rpc, struct call *call, bool completed)
{
	const char *label = rpc && rpc->label ? rpc->label : call ? call->label : NULL;
	struct request request;

	request_init(&request, PROTOCOL_NFS);
	if (completed)
		set_outcome(&request, rpc, call);
	if (call)
		add_call(nfs, &request, call);
	if (rpc) {
		add_rpc(nfs, &request, rpc);
		time_rpc(nfs, &request, rpc, call);
	} else if (call) {
		time_call(nfs, &request, call);
	}
	request.bytes = data_bytes(&request, rpc, call);
	request.wire_key = key_pair(1, request.tag);
	if (label && request.connection && (!request.connection->label || (rpc && rpc->label)))
		request.connection->label = label;

	if (rpc && call)
		request_events_move(&rpc->events, &call->events);
	request.events = rpc ? rpc->events : call ? call->events : NULL;
	session_emit(nfs->session, &request);
}
