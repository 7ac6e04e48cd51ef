// SPDX-License-Identifier: GPL-2.0
/*
 * Scanning costs more than all that is done with the events, so the reader
 * scans too whenever it would otherwise wait. One thread at a time scans a ring.
 */
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

#include "input/dat/prefetch.h"
#include "lib/hash.h"

/* For all files together. */
#define MEMORY_BUDGET	(8 << 20)
#define BATCH_MAX	(256 << 10)
#define BATCH_WANTED	(48 << 10)
#define AHEAD_MAX	4
#define THREADS_MAX	4
/* A smaller file is read before a thread would have started. */
#define THREAD_MIN_SIZE	(512 << 10)

struct lane {
	struct scanner scanner;
	struct batch *current;
	struct batch *ready;
	unsigned int ready_count;
	bool busy;
	bool ended;
	struct lane *prev, *next;	/* in the hungry list, if prev is set */
};

struct prefetch {
	pthread_mutex_t lock;
	pthread_cond_t work;
	pthread_cond_t filled;
	pthread_t thread;
	bool stopping;

	size_t batch_limit;
	unsigned int ahead;		/* batches per lane; 0 without a thread */
	struct lane *hungry;		/* those that could be scanned now */
	struct batch *spare;
	struct dat_scratch scratch;	/* the reader's */
	unsigned int lane_count;
	struct lane lanes[];
};

static void offer(struct prefetch *prefetch, struct lane *lane)
{
	if (lane->prev || lane->busy || lane->ended || lane->ready_count >= prefetch->ahead)
		return;
	DL_APPEND(prefetch->hungry, lane);
	pthread_cond_signal(&prefetch->work);
}

/* Called with the lock held, which it drops while it works. */
static void fill(struct prefetch *prefetch, struct lane *lane, struct dat_scratch *scratch)
{
	struct batch *batch = prefetch->spare;

	if (batch)
		prefetch->spare = batch->next;
	else
		batch = xzalloc(sizeof(*batch));
	if (lane->prev)
		DL_DELETE(prefetch->hungry, lane);
	lane->prev = NULL;
	lane->busy = true;

	pthread_mutex_unlock(&prefetch->lock);
	scanner_fill(&lane->scanner, scratch, batch, prefetch->batch_limit);
	pthread_mutex_lock(&prefetch->lock);

	LL_APPEND(lane->ready, batch);
	lane->ready_count++;
	lane->ended = lane->scanner.ended;
	lane->busy = false;
	offer(prefetch, lane);
	pthread_cond_signal(&prefetch->filled);
}

static void *scan_ahead(void *argument)
{
	struct prefetch *prefetch = argument;
	struct dat_scratch scratch = {};

	pthread_mutex_lock(&prefetch->lock);
	while (!prefetch->stopping) {
		if (prefetch->hungry)
			fill(prefetch, prefetch->hungry, &scratch);
		else
			pthread_cond_wait(&prefetch->work, &prefetch->lock);
	}
	pthread_mutex_unlock(&prefetch->lock);
	dat_scratch_free(&scratch);
	return NULL;
}

/* A new thread may share its creator's CPU for milliseconds, until the scheduler next balances. */
static void move_to_other_cpu(pthread_t thread)
{
	cpu_set_t allowed, others;

	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return;
	others = allowed;
	CPU_CLR(sched_getcpu(), &others);
	if (!pthread_setaffinity_np(thread, sizeof(others), &others))
		pthread_setaffinity_np(thread, sizeof(allowed), &allowed);
}

struct prefetch *prefetch_start(const struct dat_file *file, unsigned int open_files)
{
	struct prefetch *prefetch = xzalloc(sizeof(*prefetch) +
					    file->ring_count * sizeof(*prefetch->lanes));
	size_t share = MEMORY_BUDGET / open_files / max64(file->ring_count, 1);

	pthread_mutex_init(&prefetch->lock, NULL);
	pthread_cond_init(&prefetch->work, NULL);
	pthread_cond_init(&prefetch->filled, NULL);
	if (file->size >= THREAD_MIN_SIZE && open_files <= THREADS_MAX)
		prefetch->ahead = min64(max64(share / BATCH_WANTED, 1) - 1, AHEAD_MAX);
	prefetch->batch_limit = min64(share / (prefetch->ahead + 1), BATCH_MAX);
	prefetch->lane_count = file->ring_count;
	for (unsigned int i = 0; i < file->ring_count; i++) {
		scanner_init(&prefetch->lanes[i].scanner, file, &file->rings[i]);
		offer(prefetch, &prefetch->lanes[i]);
	}
	if (prefetch->ahead && pthread_create(&prefetch->thread, NULL, scan_ahead, prefetch))
		prefetch->ahead = 0;
	if (prefetch->ahead)
		move_to_other_cpu(prefetch->thread);
	return prefetch;
}

static void free_batches(struct batch *batch)
{
	while (batch) {
		struct batch *next = batch->next;

		free(batch->entries);
		free(batch->damage);
		free(batch);
		batch = next;
	}
}

void prefetch_stop(struct prefetch *prefetch)
{
	if (!prefetch)
		return;
	pthread_mutex_lock(&prefetch->lock);
	prefetch->stopping = true;
	pthread_cond_signal(&prefetch->work);
	pthread_mutex_unlock(&prefetch->lock);
	if (prefetch->ahead)
		pthread_join(prefetch->thread, NULL);

	for (unsigned int i = 0; i < prefetch->lane_count; i++) {
		scanner_release(&prefetch->lanes[i].scanner);
		free_batches(prefetch->lanes[i].current);
		free_batches(prefetch->lanes[i].ready);
	}
	free_batches(prefetch->spare);
	dat_scratch_free(&prefetch->scratch);
	pthread_cond_destroy(&prefetch->filled);
	pthread_cond_destroy(&prefetch->work);
	pthread_mutex_destroy(&prefetch->lock);
	free(prefetch);
}

const struct batch *prefetch_next(struct prefetch *prefetch, unsigned int ring)
{
	struct lane *lane = &prefetch->lanes[ring];

	pthread_mutex_lock(&prefetch->lock);
	if (lane->current) {
		free(lane->current->damage);
		lane->current->damage = NULL;
		LL_PREPEND(prefetch->spare, lane->current);
	}
	while (!lane->ready && !lane->ended) {
		if (!lane->busy)
			fill(prefetch, lane, &prefetch->scratch);
		else if (prefetch->hungry)
			fill(prefetch, prefetch->hungry, &prefetch->scratch);
		else
			pthread_cond_wait(&prefetch->filled, &prefetch->lock);
	}
	lane->current = lane->ready;
	if (lane->current) {
		lane->ready = lane->current->next;
		lane->ready_count--;
		lane->current->next = NULL;
		offer(prefetch, lane);
	}
	pthread_mutex_unlock(&prefetch->lock);
	return lane->current;
}

const struct scanner *prefetch_scanner(const struct prefetch *prefetch, unsigned int ring)
{
	return &prefetch->lanes[ring].scanner;
}
