// SPDX-License-Identifier: GPL-2.0
/* When halves that have ended are handed out. stores/half.c has the whole picture. */
#include "protocol/rnbd/joins/joins.h"

/* Of halves that have ended, and wait for the other half or for proof of their disk. */
#define HELD_MAX		4096
#define UNPROVEN_MAX		16384
/*
 * An execution whose I/O began before the trace, or in a gap, can be joined
 * only when that I/O ends. This is how long it waits for that.
 */
#define EXEC_HOLD_NS		(500 * NSEC_PER_MSEC)
/* What it takes to prove a disk that has done I/O which the server did not see. */
#define MATCHES_AFTER_MISS	4

#define io_due(list, until_ns, limit)	pending_due(list, until_ns, limit, struct io, half.pending)
#define exec_due(list, until_ns, limit) \
	pending_due(list, until_ns, limit, struct execution, half.pending)

void rnbd_io_withdraw(struct rnbd *rnbd, struct io *io)
{
	struct execution *exec = io->exec;

	if (exec) {
		rnbd_unjoin(io);
		exec->counted = false;
		if (exec->half.pending.list) {
			rnbd_exec_set_content(rnbd, exec, exec->half.content);
		} else {
			rnbd_emit_exec(rnbd, exec);
			rnbd_exec_forget(rnbd, exec);
		}
	}
	rnbd_io_forget(rnbd, io);
}

static void release_proven(struct rnbd *rnbd, struct pending_list *list)
{
	struct io *io;

	pending_for_each(io, list, half.pending) {
		if (!rnbd_is_client(rnbd, io->half.host, io->half.disk->dev))
			continue;
		if (io->half.disk->overflowed)
			session_over_limit(rnbd->session,
					   "block requests before their disk is shown to be RNBD's",
					   UNPROVEN_MAX);
		rnbd_emit_io(rnbd, io);
		rnbd_io_forget(rnbd, io);
	}
}

void rnbd_prove_client(struct rnbd *rnbd, unsigned int host, u32 dev)
{
	struct io *io;

	if (rnbd->hosts[host].rnbd_majors[dev_major(dev)])
		return;
	rnbd_note_major(rnbd, host, dev_major(dev));
	pending_for_each(io, &rnbd->ios, half.pending)
		if (io->ambiguous && !io->exec)
			rnbd_join_io(rnbd, io);
	release_proven(rnbd, &rnbd->unproven_ios);
	release_proven(rnbd, &rnbd->suspect_ios);
}

/* Takes a completed I/O of an unproven disk as evidence for it, or against. */
static void weigh_disk(struct rnbd *rnbd, struct io *io)
{
	struct disk *disk = io->half.disk;

	if (io->exec) {
		/* All flushes look alike. */
		if (io->half.content.op != OP_FLUSH && !disk->backing &&
		    ++disk->matches >= (disk->missed ? MATCHES_AFTER_MISS : 1))
			rnbd_prove_client(rnbd, io->half.host, disk->dev);
	} else if (!io->ambiguous && known(rnbd->server_since_ns) &&
		   io->sent_ns > rnbd->server_since_ns) {
		disk->missed = true;
		disk->matches = 0;
	}
}

static void release_io(struct rnbd *rnbd, struct io *io)
{
	struct rnbd_host *host = &rnbd->hosts[io->half.host];
	struct disk *disk = io->half.disk;
	/* The file that could prove the disk is not being read while clocks are compared. */
	bool proven = !disk || session_is_preview(rnbd->session) ||
		      rnbd_is_client(rnbd, io->half.host, disk->dev);

	rnbd_untangle(rnbd, io);
	if (!io->half.error && io->exec && !io->exec->half.ended && io->exec->half.disk)
		io->exec->half.disk->silent = true;
	if (!proven) {
		weigh_disk(rnbd, io);
		proven = rnbd_is_client(rnbd, io->half.host, disk->dev);
	}
	if (proven) {
		if (!io->half.has_buffer && !io->half.error)
			rnbd_stock_io_succeeded(rnbd, io);
		rnbd_emit_io(rnbd, io);
	}
	if (proven || (!io->exec && io->ambiguous)) {
		rnbd_io_forget(rnbd, io);
		return;
	}
	table_remove(&rnbd->ios_by_content, &io->half.by_content);
	pending_move(&io->half.pending, io->exec ? &rnbd->suspect_ios : &rnbd->unproven_ios,
		     io->end_ns);
	if (!io->exec) {
		host->uncounted++;
		host->uncounted_dev = disk->dev;
	}
}

void rnbd_io_end(struct rnbd *rnbd, struct io *io, const struct event *event, int error)
{
	io->half.ended = true;
	io->half.error = error;
	io->end_ns = event->time;
	if (io->waiting)
		io->credit_wait_ns = event->time - io->start_ns;
	rnbd_keep(rnbd, &io->half, event);
	rnbd_io_leave_path(rnbd, io);
	if (!io->exec)
		rnbd_join_io(rnbd, io);
	if (session_clock_slack(rnbd->session))
		pending_move(&io->half.pending, &rnbd->held_ios, event->time);
	else
		release_io(rnbd, io);
}

/* An execution that is joined stays, on no list, for as long as its I/O does. */
static void release_exec(struct rnbd *rnbd, struct execution *exec)
{
	pending_remove(&exec->half.pending);
	if (exec->io)
		return;
	if (!exec->counted)
		rnbd_emit_exec(rnbd, exec);
	rnbd_exec_forget(rnbd, exec);
}

static void end_blind_execs(struct rnbd *rnbd, s64 until_ns, unsigned int limit)
{
	struct execution *exec;

	pending_for_each(exec, &rnbd->execs, half.pending) {
		if (exec->half.pending.since_ns > until_ns || !limit--)
			break;
		if (exec->io || !rnbd_exec_is_blind(rnbd, exec))
			continue;
		exec->half.ended = true;
		release_exec(rnbd, exec);
	}
}

/* What was in flight across a gap has most likely ended in it, and is no loss. */
static void note_eviction(struct rnbd *rnbd, const struct half *half)
{
	if (!(half->flags & REQUEST_NEAR_LOSS))
		session_over_limit(rnbd->session, "RNBD requests in flight", IN_FLIGHT_MAX);
}

static void evict(struct rnbd *rnbd)
{
	struct execution *exec;
	struct io *io;

	while ((io = io_due(&rnbd->ios, UNKNOWN, IN_FLIGHT_MAX))) {
		note_eviction(rnbd, &io->half);
		rnbd_io_release_mr(rnbd, io);
		rnbd_io_forget(rnbd, io);
	}
	while ((io = io_due(&rnbd->unproven_ios, UNKNOWN, UNPROVEN_MAX))) {
		io->half.disk->overflowed = true;
		rnbd_io_forget(rnbd, io);
	}
	while ((exec = exec_due(&rnbd->execs, UNKNOWN, IN_FLIGHT_MAX))) {
		if (exec->half.disk)
			exec->half.disk->silent = true;
		if (exec->counted || rnbd_exec_is_blind(rnbd, exec)) {
			rnbd_exec_end(rnbd, exec);
		} else {
			note_eviction(rnbd, &exec->half);
			rnbd_exec_forget(rnbd, exec);
		}
	}
}

void rnbd_release_held(struct rnbd *rnbd, s64 until_ns)
{
	unsigned int limit = until_ns == INT64_MAX ? IN_FLIGHT_MAX : 1024;
	struct execution *exec;
	struct io *io;

	evict(rnbd);
	until_ns -= session_clock_slack(rnbd->session);
	while ((io = io_due(&rnbd->held_ios, until_ns - 1, IN_FLIGHT_MAX)))
		release_io(rnbd, io);
	until_ns -= EXEC_HOLD_NS;
	while ((io = io_due(&rnbd->suspect_ios, until_ns - 1, HELD_MAX)))
		rnbd_io_withdraw(rnbd, io);
	while ((exec = exec_due(&rnbd->held_execs, until_ns - 1,
				rnbd->saw_client && session_clock_slack(rnbd->session) ?
				IN_FLIGHT_MAX : HELD_MAX)))
		release_exec(rnbd, exec);
	end_blind_execs(rnbd, until_ns, limit);
}
