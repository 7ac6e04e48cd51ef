// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the execution that belongs to an I/O. Our events name the buffer on both
 * sides. Where either side is stock, only content and time are left: of the I/Os
 * that ask for the same and were in flight when the server saw it, the best fit
 * wins, and among equals the oldest.
 *
 * Say rnbd0 and rnbd1 both write sector 8, and the server logs one such write on
 * device 1. Earlier joins have shown that rnbd1 leads to device 1, so it wins.
 */
#include "protocol/rnbd/joins/joins.h"

/* How well an execution fits an I/O with its content. */
enum fit {
	FIT_NONE,
	FIT_AGAIN,		/* the I/O has run before: a failover */
	FIT_OTHER_SESSION,	/* the disk led elsewhere before; it may have been mapped anew */
	FIT_OTHER_DEVICE,	/* a reconnect can change the device id */
	FIT_UNPROVEN,
	FIT_GOOD,
};

static void join(struct rnbd *rnbd, struct io *io, struct execution *exec)
{
	struct execution *earlier = io->exec;

	if (earlier) {
		request_events_move(&io->half.events, &earlier->half.events);
		rnbd_unjoin(io);
		/* Off every list, it was kept only for this I/O. */
		if (!earlier->half.pending.list)
			rnbd_exec_forget(rnbd, earlier);
	}
	io->exec = exec;
	exec->io = io;
	if (known(exec->submitted_ns) || known(exec->done_ns))
		io->executions++;
	table_remove(&rnbd->execs_by_content, &exec->half.by_content);
}

/* Whether @exec can have happened while @io was at the server. */
static bool in_time(const struct rnbd *rnbd, const struct io *io, const struct execution *exec)
{
	s64 slack_ns = io->half.host == exec->half.host ? 0 : session_clock_slack(rnbd->session);
	s64 first_ns = min_known(exec->arrived_ns, min_known(exec->submitted_ns, exec->done_ns));

	if (io->waiting || !known(first_ns))
		return false;
	/* Nothing says that clocks which could not be lined up are near each other. */
	if (io->half.host != exec->half.host && !slack_ns)
		return false;
	if (known(io->first_sent_ns) && first_ns < io->first_sent_ns - slack_ns)
		return false;
	if (!known(io->first_sent_ns) && io->half.error != exec->half.error)
		return false;
	return !io->half.ended || first_ns <= io->end_ns + slack_ns;
}

static bool buffer_fits(const struct rnbd *rnbd, const struct io *io, const struct execution *exec)
{
	const struct half *client = &io->half, *server = &exec->half;

	if (!in_time(rnbd, io, exec))
		return false;
	if (server->content.op != OP_UNKNOWN && client->content.op != OP_UNKNOWN &&
	    !same_content(&client->content, &server->content))
		return false;
	if (client->path == server->path && client->has_rkey && server->has_rkey &&
	    client->rkey != server->rkey)
		return false;
	/* One path never carries a request twice. */
	return !io->exec || io->exec->half.path != server->path;
}

static enum fit content_fit(struct rnbd *rnbd, const struct io *io, const struct execution *exec)
{
	const struct disk *disk = io->half.disk;
	bool other_session, other_device;

	if (!disk || (io->half.has_buffer && exec->half.has_buffer) || !in_time(rnbd, io, exec))
		return FIT_NONE;
	other_session = disk->export && disk->export != exec->half.sess;
	other_device = disk->export && disk->dev_id != exec->dev_id;
	if (io->exec)
		return other_session || other_device || io->half.ended ? FIT_NONE : FIT_AGAIN;
	if (other_session || other_device) {
		if (exec->half.content.op == OP_FLUSH)
			return FIT_NONE;
		return other_session ? FIT_OTHER_SESSION : FIT_OTHER_DEVICE;
	}
	if (rnbd_is_client(rnbd, io->half.host, disk->dev))
		return FIT_GOOD;
	return disk->backing || rnbd->hosts[io->half.host].client_disks ? FIT_NONE :
									   FIT_UNPROVEN;
}

static void join_by_content(struct rnbd *rnbd, struct io *io, struct execution *exec)
{
	join(rnbd, io, exec);
	if (io->half.content.op == OP_FLUSH)
		return;
	io->half.disk->export = exec->half.sess;
	io->half.disk->dev_id = exec->dev_id;
}

/* Mirrored disks get the same writes. If none is proven yet, such a write proves none. */
static bool mark_rivals(struct rnbd *rnbd, const struct io *best, const struct execution *exec)
{
	bool rivals = best->ambiguous;
	struct io *io;

	for_each_by_content(io, rnbd, ios_by_content, &exec->half.content)
		rivals |= content_fit(rnbd, io, exec) == FIT_UNPROVEN &&
			  (io->half.host != best->half.host ||
			   dev_major(io->half.disk->dev) != dev_major(best->half.disk->dev));
	if (!rivals)
		return false;
	for_each_by_content(io, rnbd, ios_by_content, &exec->half.content)
		io->ambiguous |= content_fit(rnbd, io, exec) == FIT_UNPROVEN;
	return true;
}

static bool join_exec_by_buffer(struct rnbd *rnbd, struct execution *exec)
{
	struct io *io;

	for_each_by_buffer(io, rnbd, ios_by_buffer, exec->half.sess_id, exec->half.buf) {
		if (!buffer_fits(rnbd, io, exec))
			continue;
		if (io->exec && io->exec->half.path == io->half.path) {
			/* The copy on the old path has come last. */
			io->executions++;
			exec->counted = true;
		} else {
			join(rnbd, io, exec);
		}
		return true;
	}
	return false;
}

void rnbd_join_exec(struct rnbd *rnbd, struct execution *exec)
{
	enum fit best_fit = FIT_NONE;
	struct io *io, *best = NULL;

	if (exec->io || exec->counted || (exec->half.has_buffer && join_exec_by_buffer(rnbd, exec)))
		return;
	if (exec->half.content.op >= OP_SESS_INFO)
		return;

	for_each_by_content(io, rnbd, ios_by_content, &exec->half.content) {
		enum fit fit = content_fit(rnbd, io, exec);

		if (fit > best_fit ||
		    (fit && fit == best_fit && (best->half.flags & REQUEST_NEAR_LOSS))) {
			best_fit = fit;
			best = io;
		}
	}
	if (best && !(best_fit == FIT_UNPROVEN && mark_rivals(rnbd, best, exec)))
		join_by_content(rnbd, best, exec);
}

/* For an execution that was read first: the I/O began before the trace, or the clocks are off. */
void rnbd_join_io(struct rnbd *rnbd, struct io *io)
{
	enum fit best_fit = FIT_NONE;
	struct execution *exec, *best = NULL;

	if (io->half.has_buffer) {
		for_each_by_buffer(exec, rnbd, execs_by_buffer, io->half.sess_id, io->half.buf)
			if (!exec->io && !exec->counted && buffer_fits(rnbd, io, exec))
				best = exec;
		if (best) {
			join(rnbd, io, best);
			return;
		}
	}
	if (io->ambiguous && !rnbd_is_client(rnbd, io->half.host, io->half.disk->dev))
		return;

	for_each_by_content(exec, rnbd, execs_by_content, &io->half.content) {
		enum fit fit = exec->counted ? FIT_NONE : content_fit(rnbd, io, exec);

		/* In order, unless the I/O's start is not known: then the last one is likeliest. */
		if (fit > best_fit || (fit && fit == best_fit && !known(io->sent_ns))) {
			best_fit = fit;
			best = exec;
		}
	}
	if (best)
		join_by_content(rnbd, io, best);
}

/*
 * Equal requests in flight together are paired in order, but the server may
 * finish them in another. One that has ended trades for an execution that has too, or
 * takes any if it has none.
 */
void rnbd_untangle(struct rnbd *rnbd, struct io *io)
{
	struct execution *own = io->exec;
	struct io *other;

	if (io->half.error || !known(io->sent_ns) ||
	    (own && (own->half.ended || rnbd_exec_is_blind(rnbd, own))))
		return;
	for_each_by_content(other, rnbd, ios_by_content, &io->half.content) {
		struct execution *exec = other->exec;

		if (other == io || !exec || (own && !exec->half.ended) || other->half.ended ||
		    other->half.disk != io->half.disk || other->executions > 1 ||
		    (other->half.has_buffer && exec->half.has_buffer) ||
		    !in_time(rnbd, io, exec) || (own && !in_time(rnbd, other, own)))
			continue;
		io->exec = exec;
		exec->io = io;
		other->exec = own;
		if (own) {
			own->io = other;
		} else {
			other->executions = 0;
			io->executions = 1;
		}
		return;
	}
}
