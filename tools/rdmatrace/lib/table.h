/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A hash table of embedded entries with two-word keys. Keys may repeat: equal
 * keys are found oldest first, and the whole table is walked in that order too.
 * Adding, finding and removing take constant time, however many keys are equal.
 *
 * A zeroed table is empty, and an empty one holds no memory.
 */
#ifndef RDMATRACE_LIB_TABLE_H
#define RDMATRACE_LIB_TABLE_H

#include "lib/hash.h"

struct entry {
	u64 key[2];
	struct entry *chain_next, *chain_prev;	/* @chain_prev is NULL outside a table */
	struct entry *newer, *older;
};

struct table {
	struct entry *oldest;
	struct entry **chains;		/* NULL while @only_chain holds the few there are */
	struct entry *only_chain;
	unsigned int count, mask;
};

/* An entry that is in the table already moves to its new key, and becomes the newest. */
void table_add(struct table *table, struct entry *entry, u64 high, u64 low);
/* Does nothing to an entry that is zeroed or was removed. */
void table_remove(struct table *table, struct entry *entry);
/* For adding them again under new keys: returns the oldest, which @newer links to the rest. */
struct entry *table_remove_all(struct table *table);
struct entry *table_find(const struct table *table, u64 high, u64 low);
struct entry *table_find_newest(const struct table *table, u64 high, u64 low);
/* The next newer entry with the same key, and the next older one. */
struct entry *table_find_next(const struct entry *entry);
struct entry *table_find_previous(const struct entry *entry);

/*
 * For objects that the table owns, and that start with their entry.
 * table_new() adds a zeroed one, or returns NULL if there are @limit already.
 */
void *table_new(struct table *table, size_t size, unsigned int limit, u64 high, u64 low);
/* The same, but at the limit it deletes the oldest to make room. */
void *table_new_evicting(struct table *table, size_t size, unsigned int limit, u64 high, u64 low);
/* Removes and frees @object, which may be NULL. */
void table_delete(struct table *table, void *object);
void table_delete_all(struct table *table);

static inline void *table_get(const struct table *table, u64 high, u64 low)
{
	return table_find(table, high, low);
}

static inline bool entry_in_table(const struct entry *entry)
{
	return entry->chain_prev;
}

static inline struct entry *table_newer(const struct entry *entry)
{
	return entry ? entry->newer : NULL;
}

static inline unsigned int table_count(const struct table *table)
{
	return table->count;
}

static inline void *entry_owner(void *entry, size_t offset)
{
	return entry ? (char *)entry - offset : NULL;
}

/* Like container_of(), but NULL stays NULL. */
#define owner_of(entry, type, member)	((type *)entry_owner(entry, offsetof(type, member)))

/* Walks from @first by @step. The body may remove @object, but no other. */
#define for_each_owner(object, member, first, step)					\
	for (void *at_ = (first), *next_;						\
	     next_ = at_ ? step(at_) : NULL,						\
	     ((object) = owner_of(at_, typeof(*(object)), member)); at_ = next_)

/* Each object of a table, or each with one key, oldest first. */
#define table_for_each(object, table, member) \
	for_each_owner(object, member, (table)->oldest, table_newer)
#define table_for_each_equal(object, table, member, high, low) \
	for_each_owner(object, member, table_find(table, high, low), table_find_next)

static inline u64 key_pair(u32 high, u32 low)
{
	return (u64)high << 32 | low;
}

#endif
