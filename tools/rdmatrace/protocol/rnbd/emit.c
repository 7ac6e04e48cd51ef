// SPDX-License-Identifier: GPL-2.0
/* Makes a request, with its stages, of an I/O, a run, or both. */
#include "protocol/rnbd/state.h"

static const char *const op_names[] = {
	[OP_READ] = "READ",
	[OP_WRITE] = "WRITE",
	[OP_FLUSH] = "FLUSH",
	[OP_DISCARD] = "DISCARD",
	[OP_SECURE_ERASE] = "SECURE_ERASE",
	[OP_WRITE_ZEROES] = "WRITE_ZEROES",
	[OP_SESS_INFO] = "SESS_INFO",
	[OP_OPEN] = "OPEN",
	[OP_CLOSE] = "CLOSE",
	[OP_UNKNOWN] = "UNKNOWN",
};

/*
 * Content alone is a key that a stock host derives too, but it repeats when a
 * sector is rewritten. Our events can add the buffer and its changing key; they
 * do so for every other request, and the rest can still meet a stock peer.
 */
static u64 wire_key(const struct half *half)
{
	u64 key = content_key(&half->content);

	if (half->content.op >= OP_SESS_INFO)
		return 0;
	if (half->has_rkey && ((half->rkey ^ half->buf) & 1))
		return hash64(key + buffer_key(half->sess, half->buf)) + half->rkey;
	return half->content.op == OP_FLUSH ? 0 : key;
}

static void describe(struct request *request, const struct half *half, enum side side)
{
	const struct content *content = &half->content;

	request_init(request, PROTOCOL_RNBD);
	request->op = op_names[content->op];
	request->tag = content->sector;
	request->salt = hash64(half->first_own_ns) + content_key(content) + half->buf +
			(half->disk ? hash64(half->disk->dev) : 0);
	request->sides = side;
	request->flags = half->flags;
	request->device = rnbd_disk_name(half->disk, side);
	request->wire_key = wire_key(half);
	if (content->op < OP_SESS_INFO)
		request->bytes = content->bytes;
	if (content->op < OP_SESS_INFO && content->op != OP_FLUSH &&
	    content->sector <= INT64_MAX / SECTOR_BYTES)
		request->offset = (s64)content->sector * SECTOR_BYTES;
	if (!half->ended)
		return;
	request->outcome = half->error ? OUTCOME_FAILED : OUTCOME_OK;
	request->status = half->error ? errno_name(half->error) : NULL;
}

static s64 waiting_until(const struct rnbd *rnbd, const struct half *half)
{
	return session_host_end_ns(rnbd->session, half->host);
}

/* The server's stages, with its times moved by @shift_ns. False if it has not replied. */
static bool add_server_spans(struct request *request, const struct run *run, s64 shift_ns)
{
	if (run->queued && known(run->submitted_ns) && known(run->arrived_ns))
		request_add_span(request, STAGE_SERVER_QUEUE, run->submitted_ns + shift_ns);
	if (!known(run->done_ns))
		return false;
	request_add_span(request, known(run->submitted_ns) ? STAGE_SERVER_EXECUTE : STAGE_UNKNOWN,
			 run->done_ns + shift_ns);
	return true;
}

/* Where a request waits whose run has no known end. */
static enum stage server_stage(const struct rnbd *rnbd, const struct run *run)
{
	if (run->half.ended || (run->half.flags & REQUEST_NEAR_LOSS) ||
	    rnbd_run_is_blind(rnbd, run))
		return STAGE_REMOTE;
	return known(run->submitted_ns) ? STAGE_SERVER_EXECUTE : STAGE_SERVER_QUEUE;
}

/* Keeps a run's own length, and moves it inside the time that its client waited. */
static s64 clock_shift(const struct io *io, const struct run *run, s64 until_ns)
{
	s64 shift_ns = 0;

	if (known(run->done_ns) && known(until_ns))
		shift_ns = min64(0, until_ns - run->done_ns);
	return max64(shift_ns, io->sent_ns - run->arrived_ns);
}

static void add_remote_spans(struct rnbd *rnbd, struct request *request, const struct io *io,
			     const struct run *run, s64 until_ns)
{
	bool one_clock = run && run->half.host == io->half.host;
	s64 shift_ns;

	if (!run || !known(run->arrived_ns)) {
		request_add_span(request, STAGE_REMOTE, until_ns);
		return;
	}
	shift_ns = one_clock ? 0 : clock_shift(io, run, until_ns);
	/* A stock client's second attempt is first seen as it arrives. */
	if (io->half.has_buffer || !(io->half.flags & REQUEST_FAILED_OVER))
		request_add_span(request, one_clock ? STAGE_TO_SERVER : STAGE_NETWORK,
				 run->arrived_ns + shift_ns);
	if (add_server_spans(request, run, shift_ns))
		request_add_span(request, one_clock ? STAGE_TO_CLIENT : STAGE_NETWORK, until_ns);
	else
		request_add_span(request, io->half.ended && !io->half.error ? STAGE_REMOTE :
				 server_stage(rnbd, run), until_ns);
}

static void add_spans(struct rnbd *rnbd, struct request *request, const struct io *io)
{
	s64 end_ns = io->half.ended ? io->end_ns : waiting_until(rnbd, &io->half);
	const struct run *run = io->run;

	if (!known(io->sent_ns)) {
		request_add_span(request, STAGE_CLIENT_QUEUE, end_ns);
		return;
	}
	if (io->first_sent_ns > io->start_ns)
		request_add_span(request, STAGE_CLIENT_QUEUE, io->first_sent_ns);
	if (io->attempts > 1)
		request_add_span(request, STAGE_RETRY, io->sent_ns);
	if (io->aborted) {
		request_add_span(request, STAGE_RETRY, end_ns);
		return;
	}
	/* The run of an earlier attempt says nothing of the last one. */
	if (run && io->attempts > 1 && known(run->arrived_ns) &&
	    run->arrived_ns < io->sent_ns - session_clock_slack(rnbd->session))
		run = NULL;
	add_remote_spans(rnbd, request, io, run, known(io->answered_ns) ? io->answered_ns : end_ns);
	if (known(io->answered_ns))
		request_add_span(request, STAGE_CLIENT_FINISH, end_ns);
}

static struct connection *run_connection(struct rnbd *rnbd, const struct run *run)
{
	if (run->half.path)
		return path_connection(run->half.path);
	return rnbd_group_connection(rnbd, run->half.group, run->half.host, SIDE_SERVER);
}

static struct connection *io_connection(struct rnbd *rnbd, const struct io *io)
{
	const struct host_state *host = rnbd->hosts[io->half.host];
	struct connection *client = path_connection(io->half.path), *server = NULL;

	if (!client)
		client = rnbd_group_connection(rnbd, io->half.group, io->half.host, SIDE_CLIENT);
	if (io->run)
		server = run_connection(rnbd, io->run);
	if (client && server && client->sides == SIDE_CLIENT && server->sides == SIDE_SERVER &&
	    io->attempts == 1)
		rnbd_unite(client, server);
	if (client || io->run)
		return connection_resolve(client ? client : server);

	/* A stock client does not say which path an I/O took. */
	if (io->half.disk && io->half.disk->export)
		return rnbd_group_connection(rnbd, io->half.disk->export, io->half.host,
					     SIDE_CLIENT);
	return host->client_disks == 1 && !host->several_paths ?
	       path_connection(host->client_path) : NULL;
}

/* A pending request is shown again later, so its events are only lent. */
static void emit(struct rnbd *rnbd, struct request *request, struct half *half)
{
	if (request->connection)
		request->connection->sides |= request->sides;
	request->events = half->events;
	session_emit(rnbd->session, request);
}

/* Control messages are not I/O. They are shown only when they explain trouble. */
static bool is_uneventful_message(const struct half *half)
{
	return is_message(half->content.op) && half->ended && !half->error;
}

void rnbd_emit_io(struct rnbd *rnbd, struct io *io)
{
	struct run *run = io->run;
	struct request request;

	if (is_uneventful_message(&io->half))
		return;
	describe(&request, &io->half, SIDE_CLIENT);
	request.connection = io_connection(rnbd, io);
	request.start_ns = io->start_ns;
	request.end_ns = io->end_ns;
	request.credit_wait_ns = io->credit_wait_ns;
	if (io->waiting && !io->half.ended && known(waiting_until(rnbd, &io->half)))
		request.credit_wait_ns = max64(0, waiting_until(rnbd, &io->half) - io->start_ns);
	request.attempts = max64(io->attempts, io->executions);
	request.executions = io->executions;
	request.process = io->process;
	request.pid = io->pid;
	request.mrs = io->mrs;
	request.sent_ns = io->sent_ns;
	request.answered_ns = known(io->answered_ns) ? io->answered_ns : io->end_ns;
	if (is_message(io->half.content.op) && io->half.ended &&
	    (known(io->answered_ns) || (run && run->half.error == io->half.error)))
		request.outcome = OUTCOME_OK;
	if (run) {
		request.sides = SIDE_BOTH;
		request.flags |= run->half.flags & REQUEST_NEAR_LOSS;
		request.arrived_ns = run->arrived_ns;
		request.replied_ns = run->done_ns;
		request_events_move(&io->half.events, &run->half.events);
	}
	if (known(io->start_ns))
		add_spans(rnbd, &request, io);
	emit(rnbd, &request, &io->half);
}

void rnbd_emit_run(struct rnbd *rnbd, struct run *run)
{
	s64 end_ns = max64(run->done_ns, run->replied_ns);
	struct request request;

	/* A stock client counts what it completes, and nothing could tie this run to that. */
	if (is_uneventful_message(&run->half) ||
	    (run->half.content.op == OP_UNKNOWN && rnbd->saw_client))
		return;
	describe(&request, &run->half, SIDE_SERVER);
	if (is_message(run->half.content.op) && run->half.ended)
		request.outcome = OUTCOME_OK;
	request.connection = run_connection(rnbd, run);
	request.start_ns = run->arrived_ns;
	request.end_ns = run->half.ended ? end_ns : UNKNOWN;
	request.attempts = 1;
	request.executions = 1;
	request.arrived_ns = run->arrived_ns;
	request.replied_ns = run->done_ns;
	if (!add_server_spans(&request, run, 0) && request.outcome == OUTCOME_PENDING)
		request_add_span(&request, server_stage(rnbd, run),
				 waiting_until(rnbd, &run->half));
	if (run->queue_full)
		request_add_span(&request, STAGE_TO_CLIENT,
				 run->half.ended ? end_ns : waiting_until(rnbd, &run->half));
	emit(rnbd, &request, &run->half);
}
