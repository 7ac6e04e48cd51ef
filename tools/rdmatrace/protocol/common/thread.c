// SPDX-License-Identifier: GPL-2.0
#include "protocol/common/thread.h"

#define THREADS_MAX	32768
#define THREAD_IDLE_NS	(30 * NSEC_PER_SEC)
/* How many busy threads are passed over in search of one to evict. */
#define EVICTION_TRIES	64

/* Every CPU's idle task has pid 0, and interrupts run in it. */
static u64 thread_key(const struct event *event)
{
	return key_pair(event->pid ? 0 : event->cpu + 1, event->pid);
}

static bool is_busy(const struct thread_table *threads, const void *thread)
{
	return threads->type->is_busy && threads->type->is_busy(thread);
}

static void thread_free(struct thread_table *threads, void *thread)
{
	if (threads->type->release)
		threads->type->release(thread);
	threads->recent = NULL;
	table_delete(&threads->table, thread);
}

static void make_room(struct thread_table *threads)
{
	struct table *table = &threads->table;

	for (unsigned int i = 0; i < EVICTION_TRIES && is_busy(threads, table->oldest); i++)
		table_add(table, table->oldest, table->oldest->key[0], table->oldest->key[1]);
	if (is_busy(threads, table->oldest))
		session_over_limit(threads->session, "busy threads", THREADS_MAX);
	thread_free(threads, table->oldest);
}

void *thread_find(struct thread_table *threads, const struct event *event)
{
	struct thread_entry *thread = threads->recent;
	u64 key = thread_key(event);

	if (!thread || thread->entry.key[1] != key || thread->entry.key[0] != event->host)
		thread = table_get(&threads->table, event->host, key);
	if (thread) {
		thread->seen_ns = event->time;
		threads->recent = thread;
	}
	return thread;
}

void *thread_get(struct thread_table *threads, const struct event *event)
{
	struct thread_entry *thread = thread_find(threads, event);

	if (thread)
		return thread;
	if (table_count(&threads->table) == THREADS_MAX)
		make_room(threads);
	thread = table_new(&threads->table, threads->type->size, THREADS_MAX, event->host,
			   thread_key(event));
	thread->seen_ns = event->time;
	if (threads->type->init)
		threads->type->init(thread);
	return thread;
}

void threads_expire(struct thread_table *threads, s64 now_ns)
{
	struct thread_entry *thread;

	if (now_ns - threads->swept_ns < THREAD_IDLE_NS)
		return;
	table_for_each(thread, &threads->table, entry)
		if (thread->seen_ns < threads->swept_ns && !is_busy(threads, thread))
			thread_free(threads, thread);
	threads->swept_ns = now_ns;
}

void threads_forget_host(struct thread_table *threads, unsigned int host)
{
	struct thread_entry *thread;

	table_for_each(thread, &threads->table, entry)
		if (thread->entry.key[0] == host)
			thread_free(threads, thread);
}

void threads_free(struct thread_table *threads)
{
	while (threads->table.oldest)
		thread_free(threads, threads->table.oldest);
}
