// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the run that belongs to an I/O. Our events name the buffer on both
 * sides. Where either side is stock, only content and time are left.
 */
#include "protocol/rnbd/state.h"

/* How well a run fits an I/O with its content. */
enum fit {
	FIT_NONE,
	FIT_AGAIN,		/* the I/O has run before: a failover */
	FIT_OTHER_SESSION,	/* the disk led elsewhere before; it may have been mapped anew */
	FIT_OTHER_DEVICE,	/* a reconnect can change the device id */
	FIT_UNPROVEN,
	FIT_GOOD,
};

void rnbd_unjoin(struct io *io)
{
	io->run->io = NULL;
	io->run->counted = true;
	io->run = NULL;
}

static void join(struct rnbd *rnbd, struct io *io, struct run *run)
{
	rnbd_io_drop_run(rnbd, io);
	io->run = run;
	run->io = io;
	if (known(run->submitted_ns) || known(run->done_ns))
		io->executions++;
	index_remove(&rnbd->tables->runs_by_content, &run->half.by_content);
}

/* Whether @run can have happened while @io was at the server. */
static bool in_time(const struct rnbd *rnbd, const struct io *io, const struct run *run)
{
	s64 slack_ns = io->half.host == run->half.host ? 0 : session_clock_slack(rnbd->session);
	s64 first_ns = min_known(run->arrived_ns, min_known(run->submitted_ns, run->done_ns));

	if (io->waiting || !known(first_ns))
		return false;
	/* Nothing says that clocks which could not be lined up are near each other. */
	if (io->half.host != run->half.host && !slack_ns)
		return false;
	if (known(io->first_sent_ns) && first_ns < io->first_sent_ns - slack_ns)
		return false;
	if (!known(io->first_sent_ns) && io->half.error != run->half.error)
		return false;
	return !io->half.ended || first_ns <= io->end_ns + slack_ns;
}

static bool buffer_fits(const struct rnbd *rnbd, const struct io *io, const struct run *run)
{
	const struct half *client = &io->half, *server = &run->half;

	if (client->sess != server->sess || client->buf != server->buf || !in_time(rnbd, io, run))
		return false;
	if (server->content.op != OP_UNKNOWN && client->content.op != OP_UNKNOWN &&
	    !same_content(&client->content, &server->content))
		return false;
	if (client->path == server->path && client->has_rkey && server->has_rkey &&
	    client->rkey != server->rkey)
		return false;
	/* One path never carries a request twice. */
	return !io->run || io->run->half.path != server->path;
}

static enum fit content_fit(struct rnbd *rnbd, const struct io *io, const struct run *run)
{
	const struct disk *disk = io->half.disk;
	bool other_session, other_device;

	if (!disk || (io->half.has_buffer && run->half.has_buffer) ||
	    !same_content(&io->half.content, &run->half.content) || !in_time(rnbd, io, run))
		return FIT_NONE;
	other_session = disk->export && disk->export != run->half.group;
	other_device = disk->export && disk->dev_id != run->dev_id;
	if (io->run)
		return other_session || other_device || io->half.ended ? FIT_NONE : FIT_AGAIN;
	if (other_session || other_device) {
		if (run->half.content.op == OP_FLUSH)
			return FIT_NONE;
		return other_session ? FIT_OTHER_SESSION : FIT_OTHER_DEVICE;
	}
	if (rnbd_is_client(rnbd, io->half.host, disk->dev))
		return FIT_GOOD;
	return disk->backing || rnbd->hosts[io->half.host]->client_disks ? FIT_NONE :
									   FIT_UNPROVEN;
}

static void join_by_content(struct rnbd *rnbd, struct io *io, struct run *run)
{
	join(rnbd, io, run);
	if (io->half.content.op == OP_FLUSH)
		return;
	io->half.disk->export = run->half.group;
	io->half.disk->dev_id = run->dev_id;
}

/* Mirrored disks get the same writes. If none is proven yet, such a write proves none. */
static bool mark_rivals(struct rnbd *rnbd, const struct io *best, const struct run *run)
{
	struct search all = index_search(&rnbd->tables->ios_by_content, run->half.by_content.key);
	struct search search = all;
	bool rivals = best->ambiguous;
	struct io *io;

	while ((io = search_next(&search, struct io, half.by_content)))
		rivals |= content_fit(rnbd, io, run) == FIT_UNPROVEN &&
			  (io->half.host != best->half.host ||
			   dev_major(io->half.disk->dev) != dev_major(best->half.disk->dev));
	while (rivals && (io = search_next(&all, struct io, half.by_content)))
		io->ambiguous |= content_fit(rnbd, io, run) == FIT_UNPROVEN;
	return rivals;
}

static bool join_run_by_buffer(struct rnbd *rnbd, struct run *run)
{
	struct search search = index_search(&rnbd->tables->ios_by_buffer, run->half.by_buffer.key);
	struct io *io;

	while ((io = search_next(&search, struct io, half.by_buffer))) {
		if (!buffer_fits(rnbd, io, run))
			continue;
		if (io->run && io->run->half.path == io->half.path) {
			/* The copy on the old path has come last. */
			io->executions++;
			run->counted = true;
		} else {
			join(rnbd, io, run);
		}
		return true;
	}
	return false;
}

void rnbd_join_run(struct rnbd *rnbd, struct run *run)
{
	enum fit best_fit = FIT_NONE;
	struct io *io, *best = NULL;
	struct search search;

	if (run->io || run->counted || (run->half.has_buffer && join_run_by_buffer(rnbd, run)))
		return;
	if (run->half.content.op >= OP_SESS_INFO)
		return;

	search = index_search(&rnbd->tables->ios_by_content, content_key(&run->half.content));
	while ((io = search_next(&search, struct io, half.by_content))) {
		enum fit fit = content_fit(rnbd, io, run);

		if (fit > best_fit ||
		    (fit && fit == best_fit && (best->half.flags & REQUEST_NEAR_LOSS))) {
			best_fit = fit;
			best = io;
		}
	}
	if (best && !(best_fit == FIT_UNPROVEN && mark_rivals(rnbd, best, run)))
		join_by_content(rnbd, best, run);
}

/* For a run that was read first: the I/O began before the trace, or the clocks are off. */
void rnbd_join_io(struct rnbd *rnbd, struct io *io)
{
	enum fit best_fit = FIT_NONE;
	struct run *run, *best = NULL;
	struct search search;

	if (io->half.has_buffer) {
		search = index_search(&rnbd->tables->runs_by_buffer, io->half.by_buffer.key);
		while ((run = search_next(&search, struct run, half.by_buffer)))
			if (!run->io && !run->counted && buffer_fits(rnbd, io, run))
				best = run;
		if (best) {
			join(rnbd, io, best);
			return;
		}
	}
	if (io->ambiguous && !rnbd_is_client(rnbd, io->half.host, io->half.disk->dev))
		return;

	search = index_search(&rnbd->tables->runs_by_content, io->half.by_content.key);
	while ((run = search_next(&search, struct run, half.by_content))) {
		enum fit fit = run->counted ? FIT_NONE : content_fit(rnbd, io, run);

		/* In order, unless the I/O's start is not known: then the last one is likeliest. */
		if (fit > best_fit || (fit && fit == best_fit && !known(io->sent_ns))) {
			best_fit = fit;
			best = run;
		}
	}
	if (best)
		join_by_content(rnbd, io, best);
}

/*
 * Equal requests in flight together are paired in order, but the server may
 * finish them in another. One that has ended trades for a run that has too, or
 * takes any if it has none.
 */
void rnbd_untangle(struct rnbd *rnbd, struct io *io)
{
	struct search search = index_search(&rnbd->tables->ios_by_content, io->half.by_content.key);
	struct run *own = io->run;
	struct io *other;

	if (io->half.error || !known(io->sent_ns) ||
	    (own && (own->half.ended || rnbd_run_is_blind(rnbd, own))))
		return;
	while ((other = search_next(&search, struct io, half.by_content))) {
		struct run *run = other->run;

		if (other == io || !run || (own && !run->half.ended) || other->half.ended ||
		    other->half.disk != io->half.disk || other->executions > 1 ||
		    (other->half.has_buffer && run->half.has_buffer) ||
		    !same_content(&other->half.content, &io->half.content) ||
		    !in_time(rnbd, io, run) || (own && !in_time(rnbd, other, own)))
			continue;
		io->run = run;
		run->io = io;
		other->run = own;
		if (own) {
			own->io = other;
		} else {
			other->executions = 0;
			io->executions = 1;
		}
		return;
	}
}
