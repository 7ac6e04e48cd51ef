// SPDX-License-Identifier: GPL-2.0
/* Makes a request, with its stages, of an I/O, an execution, or both. */
#include "protocol/rnbd/joins/joins.h"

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

static u64 content_key(const struct content *content)
{
	return hash64(hash64(content->sector) + content_shape(content));
}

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
		return hash64(key + hash64(key_pair(half->sess_id, half->buf))) + half->rkey;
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
	request->host = half->host;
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
static bool add_server_spans(struct request *request, const struct execution *exec, s64 shift_ns)
{
	if (exec->queued && known(exec->submitted_ns) && known(exec->arrived_ns))
		request_add_span(request, STAGE_SERVER_QUEUE, exec->submitted_ns + shift_ns);
	if (!known(exec->done_ns))
		return false;
	request_add_span(request, known(exec->submitted_ns) ? STAGE_SERVER_EXECUTE : STAGE_UNKNOWN,
			 exec->done_ns + shift_ns);
	return true;
}

/* Where a request waits whose execution has no known end. */
static enum stage server_stage(const struct rnbd *rnbd, const struct execution *exec)
{
	if (exec->half.ended || (exec->half.flags & REQUEST_NEAR_LOSS) ||
	    rnbd_exec_is_blind(rnbd, exec))
		return STAGE_REMOTE;
	return known(exec->submitted_ns) ? STAGE_SERVER_EXECUTE : STAGE_SERVER_QUEUE;
}

/* Keeps an execution's own length, and moves it inside the time that its client waited. */
static s64 clock_shift(const struct io *io, const struct execution *exec, s64 until_ns)
{
	s64 shift_ns = 0;

	if (known(exec->done_ns) && known(until_ns))
		shift_ns = min64(0, until_ns - exec->done_ns);
	return max64(shift_ns, io->sent_ns - exec->arrived_ns);
}

static void add_remote_spans(struct rnbd *rnbd, struct request *request, const struct io *io,
			     const struct execution *exec, s64 until_ns)
{
	bool one_clock = exec && exec->half.host == io->half.host;
	s64 shift_ns;

	if (!exec || !known(exec->arrived_ns)) {
		request_add_span(request, STAGE_REMOTE, until_ns);
		return;
	}
	shift_ns = one_clock ? 0 : clock_shift(io, exec, until_ns);
	/* A stock client's second attempt is first seen as it arrives. */
	if (io->half.has_buffer || !(io->half.flags & REQUEST_FAILED_OVER))
		request_add_span(request, one_clock ? STAGE_TO_SERVER : STAGE_NETWORK,
				 exec->arrived_ns + shift_ns);
	if (add_server_spans(request, exec, shift_ns))
		request_add_span(request, one_clock ? STAGE_TO_CLIENT : STAGE_NETWORK, until_ns);
	else
		request_add_span(request, io->half.ended && !io->half.error ? STAGE_REMOTE :
				 server_stage(rnbd, exec), until_ns);
}

static void add_spans(struct rnbd *rnbd, struct request *request, const struct io *io)
{
	s64 end_ns = io->half.ended ? io->end_ns : waiting_until(rnbd, &io->half);
	const struct execution *exec = io->exec;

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
	/* The execution of an earlier attempt says nothing of the last one. */
	if (exec && io->attempts > 1 && known(exec->arrived_ns) &&
	    exec->arrived_ns < io->sent_ns - session_clock_slack(rnbd->session))
		exec = NULL;
	add_remote_spans(rnbd, request, io, exec,
			 known(io->answered_ns) ? io->answered_ns : end_ns);
	if (known(io->answered_ns))
		request_add_span(request, STAGE_CLIENT_FINISH, end_ns);
}

static struct connection *exec_connection(struct rnbd *rnbd, const struct execution *exec)
{
	if (exec->half.path)
		return path_connection(exec->half.path);
	return rnbd_sess_connection(rnbd, exec->half.sess, exec->half.host, SIDE_SERVER);
}

static struct connection *io_connection(struct rnbd *rnbd, const struct io *io)
{
	const struct rnbd_host *host = &rnbd->hosts[io->half.host];
	struct connection *client = path_connection(io->half.path), *server = NULL;

	if (!client)
		client = rnbd_sess_connection(rnbd, io->half.sess, io->half.host, SIDE_CLIENT);
	if (io->exec)
		server = exec_connection(rnbd, io->exec);
	if (client && server && client->sides == SIDE_CLIENT && server->sides == SIDE_SERVER &&
	    io->attempts == 1)
		rnbd_unite(client, server);
	if (client || io->exec)
		return connection_resolve(client ? client : server);

	/* A stock client does not say which path an I/O took. */
	if (io->half.disk && io->half.disk->export)
		return rnbd_sess_connection(rnbd, io->half.disk->export, io->half.host,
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
	struct execution *exec = io->exec;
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
	request.process = io->submitter.process;
	request.pid = io->submitter.pid;
	request.mrs = io->mrs;
	request.sent_ns = io->sent_ns;
	request.answered_ns = known(io->answered_ns) ? io->answered_ns : io->end_ns;
	if (is_message(io->half.content.op) && io->half.ended &&
	    (known(io->answered_ns) || (exec && exec->half.error == io->half.error)))
		request.outcome = OUTCOME_OK;
	if (exec) {
		request.sides = SIDE_BOTH;
		request.flags |= exec->half.flags & REQUEST_NEAR_LOSS;
		request.arrived_ns = exec->arrived_ns;
		request.replied_ns = exec->done_ns;
		request_events_move(&io->half.events, &exec->half.events);
	}
	if (known(io->start_ns))
		add_spans(rnbd, &request, io);
	emit(rnbd, &request, &io->half);
}

void rnbd_emit_exec(struct rnbd *rnbd, struct execution *exec)
{
	s64 end_ns = max64(exec->done_ns, exec->replied_ns);
	struct request request;

	/* A stock client counts what it completes, and nothing could tie this execution to that. */
	if (is_uneventful_message(&exec->half) ||
	    (exec->half.content.op == OP_UNKNOWN && rnbd->saw_client))
		return;
	describe(&request, &exec->half, SIDE_SERVER);
	if (is_message(exec->half.content.op) && exec->half.ended)
		request.outcome = OUTCOME_OK;
	request.connection = exec_connection(rnbd, exec);
	request.start_ns = exec->arrived_ns;
	request.end_ns = exec->half.ended ? end_ns : UNKNOWN;
	request.attempts = 1;
	request.executions = 1;
	request.arrived_ns = exec->arrived_ns;
	request.replied_ns = exec->done_ns;
	if (!add_server_spans(&request, exec, 0) && request.outcome == OUTCOME_PENDING)
		request_add_span(&request, server_stage(rnbd, exec),
				 waiting_until(rnbd, &exec->half));
	if (exec->queue_full)
		request_add_span(&request, STAGE_TO_CLIENT,
				 exec->half.ended ? end_ns : waiting_until(rnbd, &exec->half));
	emit(rnbd, &request, &exec->half);
}
