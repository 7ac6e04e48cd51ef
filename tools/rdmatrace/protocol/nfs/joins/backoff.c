// SPDX-License-Identifier: GPL-2.0
/*
 * Joins the tries that a server turned away into the one wait that a user saw.
 *
 * After NFS4ERR_DELAY, NFS4ERR_GRACE or NFS3ERR_JUKEBOX the client pauses, and
 * sends a new RPC. An asynchronous task does that itself; otherwise the calling
 * thread starts another task for the same operation. mountstats counts every
 * try, so each stays a request. But a try that was turned away is held until
 * the next one shows, which takes over the start of the wait:
 *
 *	0.0 s  OPEN, DELAY	a request of 0.2 ms
 *	0.1 s  OPEN, DELAY	a request of 0.2 ms
 *	0.3 s  OPEN, success	a request of 300.2 ms, of which 300 are back-off
 *
 * If no next try comes, the caller gave up, and the held try is the last.
 */
#include "protocol/nfs/joins/client.h"

/* The client's pauses: NFSv3's is fixed, and NFSv4's doubles from 0.1 s to 15 s. With slack. */
#define JUKEBOX_PAUSE_NS	(6 * NSEC_PER_SEC)
#define FIRST_PAUSE_NS		NSEC_PER_SEC
#define PAUSED_THREADS_MAX	65536

/* A thread whose last task was turned away. */
struct paused_thread {
	struct entry entry;
	u64 task;
};

/* One process has many of these in flight, and each repeats in its own task. */
static bool is_page_io(const char *op)
{
	return strcmp(op, "READ") == 0 || strcmp(op, "READ_PLUS") == 0 ||
	       strcmp(op, "WRITE") == 0 || strcmp(op, "COMMIT") == 0;
}

void backoff_note_end(struct nfs *nfs, struct rpc *rpc)
{
	struct table *threads = &nfs->client.paused_threads;
	struct paused_thread *thread;

	if (!status_deferral(rpc->status)) {
		if (rpc->backoff.unsure)
			rpc->backoff = (struct backoff){};
		return;
	}
	rpc->backoff.unsure = false;
	if (!rpc->pid || !rpc->op || is_page_io(rpc->op))
		return;
	table_delete(threads, table_get(threads, rpc->host, rpc->pid));
	thread = table_new_evicting(threads, sizeof(*thread), PAUSED_THREADS_MAX, rpc->host,
				    rpc->pid);
	thread->task = rpc->by_task.key[1];
}

static s64 longest_pause(const struct rpc *rpc)
{
	if (rpc->backoff.task_sleeps)
		return BACKOFF_PAUSE_MAX_NS;
	if (status_deferral(rpc->status) == DEFERRAL_JUKEBOX)
		return JUKEBOX_PAUSE_NS;
	return rpc->backoff.tries ? BACKOFF_PAUSE_MAX_NS : FIRST_PAUSE_NS;
}

bool backoff_is_pausing(const struct rpc *rpc, s64 now_ns)
{
	return known(now_ns) && now_ns - rpc->ended_ns <= longest_pause(rpc);
}

struct backoff backoff_after(const struct rpc *rpc)
{
	s64 began_ns = min_known(min_known(rpc->begun_ns, rpc->first_sent_ns), rpc->ended_ns);

	return (struct backoff){
		.began_ns = rpc->backoff.tries ? rpc->backoff.began_ns : began_ns,
		.tries = rpc->backoff.tries + 1,
		.reason = status_deferral(rpc->status),
	};
}

void backoff_continue(struct nfs *nfs, struct rpc *rpc, struct rpc *earlier)
{
	rpc->backoff = backoff_after(earlier);
	earlier->backoff.repeated = true;
	pending_move(&earlier->pending, &nfs->client.ended, rpc->begun_ns);
}

void backoff_continue_thread(struct nfs *nfs, struct rpc *rpc)
{
	struct paused_thread *thread = table_get(&nfs->client.paused_threads, rpc->host, rpc->pid);
	struct rpc *earlier = thread ? rpc_find(nfs, rpc->host, thread->task) : NULL;

	if (!earlier || !rpc_is_held(nfs, earlier) || earlier->op != rpc->op ||
	    earlier->backoff.task_sleeps || rpc->begun_ns < earlier->ended_ns ||
	    rpc->begun_ns - earlier->ended_ns > BACKOFF_PAUSE_MAX_NS)
		return;
	table_delete(&nfs->client.paused_threads, thread);
	backoff_continue(nfs, rpc, earlier);
	/* Too late for a first pause. Either the trace began in mid-wait, or this is a new call. */
	rpc->backoff.unsure = !backoff_is_pausing(earlier, rpc->begun_ns);
}
