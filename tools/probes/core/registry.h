/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Our record of each QP, CQ or endpoint, found by the object's address.
 *
 * Finding one takes no lock. That is safe because records are recycled within
 * their registry but never freed, and because the caller is using the object,
 * so its own record cannot go away. A record must be complete in itself: a dump
 * reads it while the object may be being destroyed.
 */
#ifndef PROBES_REGISTRY_H
#define PROBES_REGISTRY_H

#include "core/base.h"

#define REGISTRY_BITS 12

/* The first member of every record. */
struct record {
	const void *object;
	struct record *next;
	uint32_t id;		/* from 1, in order of arrival */
};

struct registry {
	size_t record_size;
	size_t count;
	uint32_t last_id;
	struct record *spare;
	struct record *buckets[1 << REGISTRY_BITS];
};

#define DEFINE_REGISTRY(name, type) struct registry name = { .record_size = sizeof(type) }

static inline struct record **bucket_of(struct registry *registry, const void *object)
{
	uint64_t hash = (uintptr_t)object * 0x9e3779b97f4a7c15ULL;

	return &registry->buckets[hash >> (64 - REGISTRY_BITS)];
}

/* All of these keep errno. This one takes NULL for an object too. */
void *registry_search(struct registry *registry, const void *object);

static inline void *registry_find(struct registry *registry, const void *object)
{
	struct record *first = __atomic_load_n(bucket_of(registry, object), __ATOMIC_ACQUIRE);

	if (likely(first && __atomic_load_n(&first->object, __ATOMIC_ACQUIRE) == object))
		return first;
	return registry_search(registry, object);
}

/*
 * Stores a copy of @initial, in place of any record left at that address.
 * Returns it, or NULL if memory is short.
 */
void *registry_add(struct registry *registry, const void *object, const void *initial);

/* As registry_add(), but keeps a record other than @stale_id that another thread just added. */
void *registry_adopt(struct registry *registry, const void *object, const void *initial,
		     uint32_t stale_id);

/* Takes the @id since the object is gone, and a new one may have its address already. */
void registry_remove(struct registry *registry, const void *object, uint32_t id);

/* Calls @visit with a copy of each record, oldest first, with no lock held. */
void registry_visit(struct registry *registry, void (*visit)(const void *record));

#endif
