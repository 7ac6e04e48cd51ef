// SPDX-License-Identifier: GPL-2.0
/* The life of I/Os and runs: in flight, held for late events, handed out. */
#include <stdlib.h>

#include "protocol/rnbd/state.h"

/*
 * A run whose I/O began before the trace, or in a gap, can be joined only when
 * that I/O ends. This is how long it waits for that.
 */
#define RUN_HOLD_NS	(500 * NSEC_PER_MSEC)

static void half_init(struct half *half, const struct event *event)
{
	half->host = event->host;
	half->first_own_ns = event->own_time;
	half->content.op = OP_UNKNOWN;
}

static void io_list_add(struct io_list *list, struct io *io)
{
	DL_APPEND(list->head, io);
	list->count++;
	io->list = list;
}

static void io_list_remove(struct io *io)
{
	DL_DELETE(io->list->head, io);
	io->list->count--;
}

static void evict_io(struct rnbd *rnbd, struct io *io)
{
	if (!(io->half.flags & REQUEST_NEAR_LOSS))
		session_over_limit(rnbd->session, "RNBD requests in flight", HALVES_MAX);
	rnbd_io_release_mr(rnbd, io);
	rnbd_io_forget(rnbd, io);
}

struct io *rnbd_io_new(struct rnbd *rnbd, const struct event *event, struct disk *disk,
		       struct content content)
{
	struct io *io = xzalloc(sizeof(*io)), *oldest = rnbd->ios.head;

	half_init(&io->half, event);
	io->half.content = content;
	io->half.disk = disk;
	io->start_ns = UNKNOWN;
	io->first_sent_ns = UNKNOWN;
	io->sent_ns = UNKNOWN;
	io->answered_ns = UNKNOWN;
	io->end_ns = UNKNOWN;
	io->mr_since_ns = UNKNOWN;
	io_list_add(&rnbd->ios, io);
	index_add(&rnbd->tables->ios_by_content, &io->half.by_content, content_key(&content));
	if (rnbd->ios.count > HALVES_MAX)
		evict_io(rnbd, oldest);
	return io;
}

struct io *rnbd_io_by_buffer(struct rnbd *rnbd, const struct event *event)
{
	u32 sess = event_number(event, SLOT_SESS), buf = event_number(event, SLOT_BUF);
	struct search search = index_search(&rnbd->tables->ios_by_buffer, buffer_key(sess, buf));
	struct io *io;

	while ((io = search_next(&search, struct io, half.by_buffer)))
		if (!io->half.ended && io->half.sess == sess && io->half.buf == buf)
			return io;
	return NULL;
}

void rnbd_io_set_buffer(struct rnbd *rnbd, struct io *io, const struct event *event)
{
	struct io *stale = rnbd_io_by_buffer(rnbd, event);
	struct half *half = &io->half;

	/* A buffer serves one request at a time, so the end of this one was lost. */
	if (stale && stale != io) {
		rnbd_io_release_mr(rnbd, stale);
		rnbd_io_forget(rnbd, stale);
	}
	half->has_buffer = true;
	half->sess = event_number(event, SLOT_SESS);
	half->buf = event_number(event, SLOT_BUF);
	half->group = rnbd_group_by_id(rnbd, event);
	index_add(&rnbd->tables->ios_by_buffer, &half->by_buffer,
		  buffer_key(half->sess, half->buf));
}

/* The oldest that matches, but one that may have ended in a gap only if there is no other. */
struct io *rnbd_io_on_disk(struct rnbd *rnbd, const struct disk *disk,
			   const struct content *content, bool waiting)
{
	struct search search = index_search(&rnbd->tables->ios_by_content, content_key(content));
	struct io *io, *doubtful = NULL;

	while ((io = search_next(&search, struct io, half.by_content))) {
		if (io->half.ended || io->half.disk != disk || io->waiting != waiting ||
		    !same_content(&io->half.content, content))
			continue;
		if (!(io->half.flags & REQUEST_NEAR_LOSS))
			return io;
		doubtful = io;
	}
	return doubtful;
}

void rnbd_io_wait(struct io *io, s64 time_ns)
{
	io->waiting = true;
	io->start_ns = min_known(io->start_ns, time_ns);
	io->first_sent_ns = UNKNOWN;
	io->sent_ns = UNKNOWN;
	io->attempts = 0;
}

void rnbd_io_send(struct io *io, s64 time_ns)
{
	if (io->waiting)
		io->credit_wait_ns = time_ns - io->start_ns;
	io->waiting = false;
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

void rnbd_io_forget(struct rnbd *rnbd, struct io *io)
{
	struct run *run = io->run;

	if (run) {
		rnbd_unjoin(io);
		/* One that is still running stays, to take its own last events. */
		if (run->half.ended || rnbd_run_is_blind(rnbd, run))
			rnbd_run_forget(rnbd, run);
	}
	if (io->posted)
		io->half.path->in_flight--;
	if (io->issuer && io->issuer->issued == io)
		io->issuer->issued = NULL;
	index_remove(&rnbd->tables->ios_by_content, &io->half.by_content);
	index_remove(&rnbd->tables->ios_by_buffer, &io->half.by_buffer);
	io_list_remove(io);
	request_events_free(&io->half.events);
	free(io);
}

static void hold_unproven(struct rnbd *rnbd, struct io *io)
{
	struct host_state *host = rnbd->hosts[io->half.host];

	host->uncounted++;
	host->uncounted_dev = io->half.disk->dev;
	index_remove(&rnbd->tables->ios_by_content, &io->half.by_content);
	io_list_remove(io);
	io_list_add(&rnbd->unproven_ios, io);
	if (rnbd->unproven_ios.count > HELD_MAX)
		rnbd_io_forget(rnbd, rnbd->unproven_ios.head);
}

/* The I/O does not count, but the server's half does in any case. */
void rnbd_io_withdraw(struct rnbd *rnbd, struct io *io)
{
	struct run *run = io->run;

	if (run) {
		rnbd_unjoin(io);
		run->counted = false;
		if (!run->list) {
			rnbd_emit_run(rnbd, run);
			rnbd_run_forget(rnbd, run);
		} else {
			rnbd_run_set_content(rnbd, run, run->half.content);
		}
	}
	rnbd_io_forget(rnbd, io);
}

static void hold_suspect(struct rnbd *rnbd, struct io *io)
{
	index_remove(&rnbd->tables->ios_by_content, &io->half.by_content);
	io_list_remove(io);
	io_list_add(&rnbd->suspect_ios, io);
	if (rnbd->suspect_ios.count > HELD_MAX)
		rnbd_io_withdraw(rnbd, rnbd->suspect_ios.head);
}

static void release_proven(struct rnbd *rnbd, struct io_list *list)
{
	struct io *io, *next;

	DL_FOREACH_SAFE(list->head, io, next) {
		if (!rnbd_is_client(rnbd, io->half.host, io->half.disk->dev))
			continue;
		rnbd_emit_io(rnbd, io);
		rnbd_io_forget(rnbd, io);
	}
}

void rnbd_release_unproven(struct rnbd *rnbd)
{
	struct io *io;

	DL_FOREACH(rnbd->ios.head, io)
		if (io->ambiguous && !io->run)
			rnbd_join_io(rnbd, io);
	release_proven(rnbd, &rnbd->unproven_ios);
	release_proven(rnbd, &rnbd->suspect_ios);
}

static void release_io(struct rnbd *rnbd, struct io *io)
{
	struct disk *disk = io->half.disk;
	/* The file that could prove the disk is not being read while clocks are compared. */
	bool proven = !disk || session_is_preview(rnbd->session) ||
		      rnbd_is_client(rnbd, io->half.host, disk->dev);

	rnbd_untangle(rnbd, io);
	if (!io->half.error && io->run && !io->run->half.ended && io->run->half.disk)
		io->run->half.disk->silent = true;
	if (!proven) {
		rnbd_weigh_disk(rnbd, io);
		proven = rnbd_is_client(rnbd, io->half.host, disk->dev);
	}
	if (proven) {
		if (!io->half.has_buffer && !io->half.error)
			rnbd_stock_io_succeeded(rnbd, io);
		rnbd_emit_io(rnbd, io);
	} else if (io->run) {
		hold_suspect(rnbd, io);
		return;
	} else if (!io->ambiguous) {
		hold_unproven(rnbd, io);
		return;
	}
	rnbd_io_forget(rnbd, io);
}

void rnbd_io_end(struct rnbd *rnbd, struct io *io, const struct event *event, int error)
{
	io->half.ended = true;
	io->half.error = error;
	io->half.held_ns = event->time;
	io->end_ns = event->time;
	if (io->waiting)
		io->credit_wait_ns = event->time - io->start_ns;
	rnbd_keep(rnbd, &io->half, event);
	rnbd_io_leave_path(rnbd, io);
	if (!io->run)
		rnbd_join_io(rnbd, io);

	if (!session_clock_slack(rnbd->session)) {
		release_io(rnbd, io);
		return;
	}
	io_list_remove(io);
	io_list_add(&rnbd->held_ios, io);
	if (rnbd->held_ios.count > HELD_MAX)
		release_io(rnbd, rnbd->held_ios.head);
}

static void run_list_add(struct run_list *list, struct run *run)
{
	DL_APPEND(list->head, run);
	list->count++;
	run->list = list;
}

static void run_list_remove(struct run *run)
{
	DL_DELETE(run->list->head, run);
	run->list->count--;
}

static void evict_run(struct rnbd *rnbd, struct run *run)
{
	if (run->half.disk)
		run->half.disk->silent = true;
	if (run->counted || rnbd_run_is_blind(rnbd, run)) {
		rnbd_run_end(rnbd, run);
		return;
	}
	if (!(run->half.flags & REQUEST_NEAR_LOSS))
		session_over_limit(rnbd->session, "RNBD requests in flight", HALVES_MAX);
	rnbd_run_forget(rnbd, run);
}

struct run *rnbd_run_new(struct rnbd *rnbd, const struct event *event)
{
	struct run *run = xzalloc(sizeof(*run));
	struct run *oldest = rnbd->runs.head;

	if (!known(rnbd->server_since_ns))
		rnbd->server_since_ns = event->time;
	half_init(&run->half, event);
	run->half.held_ns = event->time;
	run->arrived_ns = UNKNOWN;
	run->submitted_ns = UNKNOWN;
	run->done_ns = UNKNOWN;
	run->replied_ns = UNKNOWN;
	run_list_add(&rnbd->runs, run);
	if (rnbd->runs.count > HALVES_MAX)
		evict_run(rnbd, oldest);
	return run;
}

void rnbd_run_set_content(struct rnbd *rnbd, struct run *run, struct content content)
{
	run->half.content = content;
	if (!run->io)
		index_add(&rnbd->tables->runs_by_content, &run->half.by_content,
			  content_key(&content));
}

static void stop_waiting(struct rnbd *rnbd, struct run *run)
{
	if (run->disk_prev)
		DL_DELETE2(run->half.disk->runs, run, disk_prev, disk_next);
	if (run->due_prev)
		DL_DELETE2(rnbd->hosts[run->half.host]->due, run, due_prev, due_next);
	run->disk_prev = NULL;
	run->due_prev = NULL;
}

void rnbd_run_forget(struct rnbd *rnbd, struct run *run)
{
	if (run->io)
		run->io->run = NULL;
	if (run->task && run->task->dispatched == run)
		run->task->dispatched = NULL;
	stop_waiting(rnbd, run);
	index_remove(&rnbd->tables->runs_by_content, &run->half.by_content);
	index_remove(&rnbd->tables->runs_by_buffer, &run->half.by_buffer);
	if (run->list)
		run_list_remove(run);
	request_events_free(&run->half.events);
	free(run);
}

/* A run that is joined stays, on no list, for as long as its I/O does. */
static void release_run(struct rnbd *rnbd, struct run *run)
{
	if (run->io) {
		run_list_remove(run);
		run->list = NULL;
		return;
	}
	if (!run->counted)
		rnbd_emit_run(rnbd, run);
	rnbd_run_forget(rnbd, run);
}

void rnbd_run_end(struct rnbd *rnbd, struct run *run)
{
	if (run->half.ended)
		return;
	run->half.ended = true;
	run->half.held_ns = rnbd->now_ns;
	stop_waiting(rnbd, run);
	run_list_remove(run);
	run_list_add(&rnbd->held_runs, run);
	if (rnbd->held_runs.count > HELD_MAX)
		release_run(rnbd, rnbd->held_runs.head);
}

/* Ends the run's part in @io. It is freed here if nothing else would do so. */
void rnbd_io_drop_run(struct rnbd *rnbd, struct io *io)
{
	struct run *run = io->run;

	if (!run)
		return;
	request_events_move(&io->half.events, &run->half.events);
	rnbd_unjoin(io);
	if (!run->list)
		rnbd_run_forget(rnbd, run);
}

/*
 * Whether the recording cannot show this run's end. A stock server logs no
 * response to a read that succeeds, so only the backing device's events can.
 */
bool rnbd_run_is_blind(const struct rnbd *rnbd, const struct run *run)
{
	const struct disk *disk = run->half.disk;

	if (run->half.has_buffer || (disk && (disk->completes || !disk->silent)))
		return false;
	return run->half.content.op == OP_READ || !rnbd->hosts[run->half.host]->saw_responses;
}

static void end_blind_runs(struct rnbd *rnbd, s64 until_ns, unsigned int limit)
{
	struct run *run, *next;

	DL_FOREACH_SAFE(rnbd->runs.head, run, next) {
		if (run->half.held_ns > until_ns || !limit--)
			break;
		if (run->io || !rnbd_run_is_blind(rnbd, run))
			continue;
		run->half.ended = true;
		release_run(rnbd, run);
	}
}

void rnbd_release_held(struct rnbd *rnbd, s64 until_ns)
{
	unsigned int limit = until_ns == INT64_MAX ? HALVES_MAX : SEARCH_MAX;
	struct run *run, *next_run;
	struct io *io, *next_io;

	until_ns -= session_clock_slack(rnbd->session);
	DL_FOREACH_SAFE(rnbd->held_ios.head, io, next_io) {
		if (io->half.held_ns >= until_ns)
			break;
		release_io(rnbd, io);
	}
	until_ns -= RUN_HOLD_NS;
	DL_FOREACH_SAFE(rnbd->suspect_ios.head, io, next_io) {
		if (io->half.held_ns >= until_ns)
			break;
		rnbd_io_withdraw(rnbd, io);
	}
	DL_FOREACH_SAFE(rnbd->held_runs.head, run, next_run) {
		if (run->half.held_ns >= until_ns)
			break;
		release_run(rnbd, run);
	}
	end_blind_runs(rnbd, until_ns, limit);
}
