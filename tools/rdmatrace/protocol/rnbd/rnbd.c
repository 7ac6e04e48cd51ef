// SPDX-License-Identifier: GPL-2.0
/* The reader's entry points. */
#include <stdlib.h>

#include "protocol/rnbd/handlers/handlers.h"
#include "protocol/rnbd/rnbd.h"

static void thread_init(void *thread)
{
	((struct rnbd_thread *)thread)->message = OP_UNKNOWN;
}

static void thread_release(void *state)
{
	struct rnbd_thread *thread = state;

	thread_unlink(&thread->issued);
	thread_unlink(&thread->dispatched);
}

static void *rnbd_create(struct session *session)
{
	static const struct thread_type thread_type = {
		.size = sizeof(struct rnbd_thread), .init = thread_init, .release = thread_release,
	};
	struct rnbd *rnbd = xzalloc(sizeof(*rnbd));

	rnbd->session = session;
	rnbd->hosts = xzalloc(session_host_count(session) * sizeof(*rnbd->hosts));
	rnbd->threads = (struct thread_table){ session, &thread_type };
	rnbd->backing_bios = (struct bio_watches){ session, rnbd_on_backing_done };
	rnbd->server_since_ns = UNKNOWN;
	rnbd->emptied_ns = UNKNOWN;
	return rnbd;
}

static void rnbd_destroy(void *state)
{
	struct rnbd *rnbd = state;
	struct pending_list *ios[] = {
		&rnbd->ios, &rnbd->held_ios, &rnbd->suspect_ios, &rnbd->unproven_ios
	};
	struct rnbd_session *sess;
	struct execution *exec;
	struct path *path;
	struct io *io;

	pending_for_each(exec, &rnbd->execs, half.pending)
		rnbd_exec_forget(rnbd, exec);
	pending_for_each(exec, &rnbd->held_execs, half.pending)
		rnbd_exec_forget(rnbd, exec);
	for (size_t i = 0; i < ARRAY_SIZE(ios); i++)
		pending_for_each(io, ios[i], half.pending)
			rnbd_io_forget(rnbd, io);
	table_for_each(sess, &rnbd->sessions, entry)
		table_delete_all(&sess->open_devices);
	table_for_each(path, &rnbd->paths, entry)
		table_remove(&rnbd->paths_by_ends, &path->by_ends);
	table_delete_all(&rnbd->sessions);
	table_delete_all(&rnbd->paths);
	table_delete_all(&rnbd->disks);
	table_delete_all(&rnbd->submitters);
	threads_free(&rnbd->threads);
	free(rnbd->hosts);
	free(rnbd);
}

/* Newest first: those before one that is marked were marked with it. */
static void mark_near_loss(const struct pending_list *list)
{
	struct half *half;

	pending_for_each_reverse(half, list, pending) {
		if (half->flags & REQUEST_NEAR_LOSS)
			break;
		half->flags |= REQUEST_NEAR_LOSS;
	}
}

static void rnbd_events_lost(void *state, const struct event *marker)
{
	struct rnbd *rnbd = state;

	mark_near_loss(&rnbd->ios);
	mark_near_loss(&rnbd->execs);
	threads_forget_host(&rnbd->threads, marker->host);
}

static void rnbd_advance(void *state, s64 now_ns)
{
	rnbd_release_held(state, now_ns);
	threads_expire(&((struct rnbd *)state)->threads, now_ns);
}

#define ANSWERS_UNSEEN_MAX	8

/* So many answers, and no completion on any disk: that event was not recorded. */
static bool lacks_completions(const struct rnbd_host *host)
{
	return host->answered_unseen >= ANSWERS_UNSEEN_MAX;
}

static void check_completions(struct rnbd *rnbd)
{
	struct signal_origin at = { rnbd->session, .side = SIDE_CLIENT, .time_ns = UNKNOWN };
	const struct io *io;

	pending_for_each(io, &rnbd->ios, half.pending) {
		struct rnbd_host *host = &rnbd->hosts[io->half.host];

		if (host->our_client_io || host->saw_rq_complete || lacks_completions(host) ||
		    !io->exec || !io->exec->half.ended)
			continue;
		host->answered_unseen++;
		if (lacks_completions(host))
			signal_printf(&at, SIGNAL_BLIND_SPOT, CAUSE_MISSING_EVENTS,
				      "block_rq_complete is missing, so this is unknown: %s",
				      "when and how RNBD's I/O ended");
	}
}

static void rnbd_finish(void *state)
{
	rnbd_release_held(state, INT64_MAX);
	check_completions(state);
	rnbd_warn_uncounted(state);
}

/* What was in flight across a gap has most likely ended in it, so it is not called pending. */
static void rnbd_each_pending(void *state)
{
	struct rnbd *rnbd = state;
	struct execution *exec;
	struct io *io;

	pending_for_each(io, &rnbd->ios, half.pending) {
		struct disk *disk = io->half.disk;

		if (io->half.flags & REQUEST_NEAR_LOSS || lacks_completions(&rnbd->hosts[io->half.host]))
			continue;
		/* A server that still holds this very request is proof enough. */
		if (!disk || rnbd_is_client(rnbd, io->half.host, disk->dev) ||
		    (io->exec && !disk->missed))
			rnbd_emit_io(rnbd, io);
		else if (io->exec)
			rnbd_emit_exec(rnbd, io->exec);
	}
	pending_for_each(exec, &rnbd->execs, half.pending)
		if (!exec->io && !exec->counted && !(exec->half.flags & REQUEST_NEAR_LOSS) &&
		    !rnbd_exec_is_blind(rnbd, exec))
			rnbd_emit_exec(rnbd, exec);
}

static const struct event_family *const families[] = {
	&rnbd_block_family,
	&rnbd_stock_server_family,
	&rnbd_stock_response_family,
	&rnbd_stock_path_family,
	&rnbd_cm_family,
	&rnbd_client_family,
	&rtrs_client_family,
	&rtrs_client_path_family,
	&rnbd_server_family,
	&rtrs_server_family,
	&rtrs_server_path_family,
	NULL
};

const struct protocol rnbd_protocol = {
	.families = families,
	.create = rnbd_create,
	.destroy = rnbd_destroy,
	.cm = rnbd_on_cm,
	.qp_trouble = rnbd_on_qp_trouble,
	.block = rnbd_on_block,
	.events_lost = rnbd_events_lost,
	.advance = rnbd_advance,
	.finish = rnbd_finish,
	.each_pending = rnbd_each_pending,
};
