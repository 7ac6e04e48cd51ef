// SPDX-License-Identifier: GPL-2.0
/*
 * A request has two halves: the client's I/O, and an execution on the server for
 * each attempt. Either may be recorded alone, from stock events or from ours.
 * A half is found by its buffer, which only our events name, or by its content.
 * It moves through these lists, and leaves them when it is handed out:
 *
 *   ios           in flight
 *   held_ios      ended; with two clocks, the server's events may still follow
 *   suspect_ios   ended on a disk not proven to be RNBD's, though a server ran its like
 *   unproven_ios  the same with no execution; counted only if the proof comes
 *   execs         in flight
 *   held_execs    ended; its I/O may have begun before the trace, and show only as it ends
 *
 * A stock client issues a write of sector 8 to disk 252,0: an I/O on ios. The
 * server logs a write of sector 8: an execution on execs, joined by content. Its
 * bio completes, and it moves to held_execs. The client's completion then proves
 * that major 252 is RNBD's, and one request is handed out with both halves' times.
 */
#include <stdlib.h>

#include "protocol/rnbd/stores/half.h"

static void half_init(struct half *half, struct pending_list *list, const struct event *event)
{
	half->host = event->host;
	half->first_own_ns = event->own_time;
	half->content.op = OP_UNKNOWN;
	pending_move(&half->pending, list, event->time);
}

static void half_release(struct half *half, struct table *by_content, struct table *by_buffer)
{
	table_remove(by_content, &half->by_content);
	table_remove(by_buffer, &half->by_buffer);
	thread_unlink(&half->thread);
	pending_remove(&half->pending);
	request_events_free(&half->events);
}

/* No server can have seen an I/O that waits for a buffer, so those are filed apart. */
static u64 io_shape(const struct content *content, bool waiting)
{
	return content_shape(content) | (u64)waiting << 63;
}

static void refile(struct rnbd *rnbd, struct io *io, bool waiting)
{
	io->waiting = waiting;
	table_add(&rnbd->ios_by_content, &io->half.by_content, io->half.content.sector,
		  io_shape(&io->half.content, waiting));
}

struct io *rnbd_io_new(struct rnbd *rnbd, const struct event *event, struct disk *disk,
		       struct content content)
{
	struct io *io = xzalloc(sizeof(*io));

	half_init(&io->half, &rnbd->ios, event);
	io->half.content = content;
	io->half.disk = disk;
	io->start_ns = UNKNOWN;
	io->first_sent_ns = UNKNOWN;
	io->sent_ns = UNKNOWN;
	io->answered_ns = UNKNOWN;
	io->end_ns = UNKNOWN;
	io->mr_since_ns = UNKNOWN;
	refile(rnbd, io, false);
	return io;
}

struct io *rnbd_io_by_buffer(struct rnbd *rnbd, u32 sess_id, u32 buf)
{
	/* One that has ended was there before any that has not. */
	struct io *io = owner_of(table_find_newest(&rnbd->ios_by_buffer, sess_id, buf), struct io,
				 half.by_buffer);

	return io && !io->half.ended ? io : NULL;
}

void rnbd_io_set_buffer(struct rnbd *rnbd, struct io *io, u32 sess_id, u32 buf)
{
	struct io *stale = rnbd_io_by_buffer(rnbd, sess_id, buf);
	struct half *half = &io->half;

	/* A buffer serves one request at a time, so the end of this one was lost. */
	if (stale && stale != io) {
		rnbd_io_release_mr(rnbd, stale);
		rnbd_io_forget(rnbd, stale);
	}
	half->has_buffer = true;
	half->sess_id = sess_id;
	half->buf = buf;
	half->sess = rnbd_sess_by_id(rnbd, sess_id);
	table_add(&rnbd->ios_by_buffer, &half->by_buffer, sess_id, buf);
}

void rnbd_io_set_process(struct rnbd *rnbd, struct io *io, const struct event *event)
{
	const struct half *half = &io->half;

	if (!io->submitter.pid)
		io->submitter = submitter_take(&rnbd->submitters, event,
					       half->disk ? half->disk->dev : 0,
					       min64(half->content.op, BLOCK_OTHER),
					       half->content.sector);
}

/* The oldest that matches, but one that may have ended in a gap only if there is no other. */
struct io *rnbd_io_on_disk(struct rnbd *rnbd, const struct disk *disk,
			   const struct content *content, bool waiting)
{
	struct io *io, *doubtful = NULL;

	for_each_half(io, rnbd, ios_by_content, half.by_content, content->sector,
		      io_shape(content, waiting)) {
		if (io->half.ended || io->half.disk != disk)
			continue;
		if (!(io->half.flags & REQUEST_NEAR_LOSS))
			return io;
		doubtful = io;
	}
	return doubtful;
}

void rnbd_io_wait(struct rnbd *rnbd, struct io *io, s64 time_ns)
{
	refile(rnbd, io, true);
	io->start_ns = min_known(io->start_ns, time_ns);
	io->first_sent_ns = UNKNOWN;
	io->sent_ns = UNKNOWN;
	io->attempts = 0;
}

void rnbd_io_send(struct rnbd *rnbd, struct io *io, s64 time_ns)
{
	if (io->waiting) {
		io->credit_wait_ns = time_ns - io->start_ns;
		refile(rnbd, io, false);
	}
	io->start_ns = min_known(io->start_ns, time_ns);
	io->first_sent_ns = time_ns;
	io->sent_ns = time_ns;
	io->attempts = 1;
}

void rnbd_io_release_mr(struct rnbd *rnbd, struct io *io)
{
	if (known(io->mr_since_ns))
		session_mr_released(rnbd->session, PROTOCOL_RNBD,
				    max64(0, rnbd->now_ns - io->mr_since_ns));
	io->mr_since_ns = UNKNOWN;
}

void rnbd_io_leave_path(struct rnbd *rnbd, struct io *io)
{
	if (io->posted)
		io->half.path->in_flight--;
	io->posted = false;
	io->invalidating = false;
	rnbd_io_release_mr(rnbd, io);
}

void rnbd_unjoin(struct io *io)
{
	io->exec->io = NULL;
	io->exec->counted = true;
	io->exec = NULL;
}

void rnbd_io_forget(struct rnbd *rnbd, struct io *io)
{
	struct execution *exec = io->exec;

	if (exec) {
		rnbd_unjoin(io);
		/* One that is still running stays, to take its own last events. */
		if (exec->half.ended || rnbd_exec_is_blind(rnbd, exec))
			rnbd_exec_forget(rnbd, exec);
	}
	if (io->posted)
		io->half.path->in_flight--;
	half_release(&io->half, &rnbd->ios_by_content, &rnbd->ios_by_buffer);
	free(io);
}

struct execution *rnbd_exec_new(struct rnbd *rnbd, const struct event *event)
{
	struct execution *exec = xzalloc(sizeof(*exec));

	if (!known(rnbd->server_since_ns))
		rnbd->server_since_ns = event->time;
	half_init(&exec->half, &rnbd->execs, event);
	exec->arrived_ns = UNKNOWN;
	exec->submitted_ns = UNKNOWN;
	exec->done_ns = UNKNOWN;
	exec->replied_ns = UNKNOWN;
	return exec;
}

void rnbd_exec_set_content(struct rnbd *rnbd, struct execution *exec, struct content content)
{
	exec->half.content = content;
	if (!exec->io)
		table_add(&rnbd->execs_by_content, &exec->half.by_content, content.sector,
			  content_shape(&content));
}

static void stop_waiting(struct rnbd *rnbd, struct execution *exec)
{
	bio_watch_remove(&rnbd->backing_bios, &exec->bio);
	pending_remove(&exec->due);
}

void rnbd_exec_forget(struct rnbd *rnbd, struct execution *exec)
{
	if (exec->io)
		exec->io->exec = NULL;
	stop_waiting(rnbd, exec);
	half_release(&exec->half, &rnbd->execs_by_content, &rnbd->execs_by_buffer);
	free(exec);
}

void rnbd_exec_end(struct rnbd *rnbd, struct execution *exec)
{
	if (exec->half.ended)
		return;
	exec->half.ended = true;
	stop_waiting(rnbd, exec);
	pending_move(&exec->half.pending, &rnbd->held_execs, rnbd->now_ns);
}

/*
 * Whether the recording cannot show this execution's end. A stock server logs no
 * response to a read that succeeds, so only the backing device's events can.
 */
bool rnbd_exec_is_blind(const struct rnbd *rnbd, const struct execution *exec)
{
	const struct disk *disk = exec->half.disk;

	if (exec->half.has_buffer || (disk && (disk->completes || !disk->silent)))
		return false;
	return exec->half.content.op == OP_READ || !rnbd->hosts[exec->half.host].saw_responses;
}
