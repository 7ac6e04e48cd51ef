// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Runs of FI_EAGAIN. A program retries thousands of times while a connection is
 * made, and for ever if the peer is dead, so retries are counted and not logged.
 */
#include <stdlib.h>

#define HASH_NONFATAL_OOM 1
#define HASH_FUNCTION(key, length, hash) ((hash) = (unsigned int)(key)->peer)
#include <uthash.h>

#include "fabric/fabric.h"

#define FIRST_REPORT_NS		1000000ULL
#define MAX_SILENCE_NS		1000000000ULL

struct run_key {
	int64_t peer;
	uint64_t receive;
};

struct run {
	struct run_key key;
	enum op_kind op;
	uint64_t count;
	uint64_t start_ns, duration_ns;
	uint64_t report_at_ns;		/* as a duration */
	UT_hash_handle hh;
};

unsigned int open_runs;

static struct run_key key_of(const struct operation *op)
{
	return (struct run_key){ op->event.peer, is_receive_op(op->event.op) };
}

static struct run *find_run(const struct operation *op)
{
	struct run_key key = key_of(op);
	struct run *run;

	HASH_FIND(hh, op->ep->runs, &key, sizeof(key), run);
	return run;
}

static void report(const struct ep_record *ep, const struct run *run, enum run_state state)
{
	trace(fabric, eagain, .ep = ep->record.id, .layer = ep->layer, .op = run->op,
	      .peer = run->key.peer, .count = run->count, .duration_ns = run->duration_ns,
	      .state = state);
}

bool in_run(const struct operation *op)
{
	bool found;

	pthread_mutex_lock(&op->ep->runs_lock);
	found = find_run(op);
	pthread_mutex_unlock(&op->ep->runs_lock);
	return found;
}

static struct run *start_run(const struct operation *op, uint64_t now)
{
	bool traced = event_on(fabric, op) | event_on(fabric, op_failed) | event_on(fabric, eagain);
	struct run *run = traced ? calloc(1, sizeof(*run)) : NULL;

	if (!run)
		return NULL;
	run->key = key_of(op);
	run->start_ns = now;
	run->report_at_ns = FIRST_REPORT_NS;
	HASH_ADD_KEYPTR(hh, op->ep->runs, &run->key, sizeof(run->key), run);
	if (!run->hh.tbl) {
		free(run);
		return NULL;
	}
	count_up(&open_runs);
	return run;
}

static void free_run(struct run *run)
{
	__atomic_sub_fetch(&open_runs, 1, __ATOMIC_RELAXED);
	free(run);
}

void extend_run(const struct operation *op)
{
	struct run *run;
	uint64_t now;

	KEEP_ERRNO();

	pthread_mutex_lock(&op->ep->runs_lock);
	now = now_ns();
	run = find_run(op) ?: start_run(op, now);
	if (run) {
		uint64_t age = now - run->start_ns;

		run->op = op->event.op;
		run->count++;
		run->duration_ns = age;
		if (age >= run->report_at_ns) {
			run->report_at_ns = age + (age < MAX_SILENCE_NS ? age : MAX_SILENCE_NS);
			report(op->ep, run, RUN_ONGOING);
		}
	}
	pthread_mutex_unlock(&op->ep->runs_lock);
}

void end_run(const struct operation *op, enum run_state state)
{
	struct run *run;

	KEEP_ERRNO();

	pthread_mutex_lock(&op->ep->runs_lock);
	run = find_run(op);
	if (run) {
		report(op->ep, run, state);
		HASH_DEL(op->ep->runs, run);
		free_run(run);
	}
	pthread_mutex_unlock(&op->ep->runs_lock);
}

void close_runs(struct ep_record *ep)
{
	struct run *run = ep->runs;

	KEEP_ERRNO();

	HASH_CLEAR(hh, ep->runs);
	while (run) {
		struct run *next = run->hh.next;

		report(ep, run, RUN_CLOSED);
		free_run(run);
		run = next;
	}
}
