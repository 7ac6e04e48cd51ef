// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <stdlib.h>
#include <string.h>

#include "core/registry.h"

#define CACHE_LINE		64
#define MAX_UNLOCKED_STEPS	256

#define load(place)		__atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define store(place, value)	__atomic_store_n(&(place), value, __ATOMIC_RELEASE)

/* The link that points to the object's record, or the NULL that ends its chain. */
static struct record **find_link(struct registry *registry, const void *object)
{
	struct record **link = bucket_of(registry, object);

	while (*link && (*link)->object != object)
		link = &(*link)->next;
	return link;
}

void *registry_search(struct registry *registry, const void *object)
{
	struct record *record = load(*bucket_of(registry, object));

	if (!object)
		return NULL;
	for (int steps = 0; record && steps < MAX_UNLOCKED_STEPS; steps++) {
		if (load(record->object) == object)
			return record;
		record = load(record->next);
	}

	/* A neighbour that was recycled under us may have led into another chain. */
	probes_lock();
	record = *find_link(registry, object);
	probes_unlock();
	return record;
}

static void unlink_record(struct registry *registry, struct record **link)
{
	struct record *record = *link;

	store(*link, record->next);
	store(record->object, NULL);
	store(record->next, registry->spare);
	registry->spare = record;
	registry->count--;
}

static struct record *add_locked(struct registry *registry, const void *object,
				 const void *initial)
{
	struct record **link = find_link(registry, object);
	struct record **bucket = bucket_of(registry, object);
	size_t size = registry->record_size;
	struct record *record;

	if (*link)
		unlink_record(registry, link);
	record = registry->spare;
	if (record)
		registry->spare = record->next;
	else	/* Whole lines, so that threads which count in neighbours do not collide. */
		record = aligned_alloc(CACHE_LINE, (size + CACHE_LINE - 1) & ~(CACHE_LINE - 1UL));
	if (!record)
		return NULL;

	memcpy(record + 1, (const struct record *)initial + 1, size - sizeof(*record));
	record->id = ++registry->last_id;
	store(record->next, *bucket);
	store(record->object, object);
	store(*bucket, record);
	registry->count++;
	return record;
}

void *registry_add(struct registry *registry, const void *object, const void *initial)
{
	struct record *record;

	KEEP_ERRNO();

	probes_lock();
	record = add_locked(registry, object, initial);
	probes_unlock();
	return record;
}

void *registry_adopt(struct registry *registry, const void *object, const void *initial,
		     uint32_t stale_id)
{
	struct record *record;

	KEEP_ERRNO();

	probes_lock();
	record = *find_link(registry, object);
	if (!record || record->id == stale_id)
		record = add_locked(registry, object, initial);
	probes_unlock();
	return record;
}

void registry_remove(struct registry *registry, const void *object, uint32_t id)
{
	struct record **link;

	probes_lock();
	link = find_link(registry, object);
	if (*link && (*link)->id == id)
		unlink_record(registry, link);
	probes_unlock();
}

static int by_id(const void *a, const void *b)
{
	const struct record *left = a, *right = b;

	return (left->id > right->id) - (left->id < right->id);
}

void registry_visit(struct registry *registry, void (*visit)(const void *record))
{
	size_t size = registry->record_size, count = 0;
	char *copies;

	KEEP_ERRNO();

	probes_lock();
	copies = registry->count ? calloc(registry->count, size) : NULL;
	for (int i = 0; copies && i < 1 << REGISTRY_BITS; i++)
		for (struct record *record = registry->buckets[i]; record; record = record->next)
			memcpy(copies + size * count++, record, size);
	probes_unlock();
	if (!copies)
		return;

	qsort(copies, count, size, by_id);
	for (size_t i = 0; i < count; i++)
		visit(copies + size * i);
	free(copies);
}
