/* SPDX-License-Identifier: GPL-2.0 */
/* A hash table of embedded entries with two-word keys, in order of insertion. */
#ifndef RDMATRACE_LIB_TABLE_H
#define RDMATRACE_LIB_TABLE_H

#include "lib/hash.h"

struct entry {
	UT_hash_handle hh;
	u64 key[2];
};

struct table {
	struct entry *oldest;
};

/* Keys may repeat. An entry that is in a table already moves to its new key. */
void table_add(struct table *table, struct entry *entry, u64 high, u64 low);
/* Does nothing to an entry that is zeroed or was removed. */
void table_remove(struct table *table, struct entry *entry);
struct entry *table_find(const struct table *table, u64 high, u64 low);
/* Another entry with the same key, after table_find() or this. */
struct entry *table_find_next(const struct entry *entry);

static inline struct entry *table_newer(const struct entry *entry)
{
	return entry->hh.next;
}

static inline unsigned int table_count(const struct table *table)
{
	return HASH_COUNT(table->oldest);
}

static inline void *entry_owner(struct entry *entry, size_t offset)
{
	return entry ? (char *)entry - offset : NULL;
}

/* Like container_of(), but NULL stays NULL. */
#define owner_of(entry, type, member)	((type *)entry_owner(entry, offsetof(type, member)))

static inline u64 key_pair(u32 high, u32 low)
{
	return (u64)high << 32 | low;
}

#endif
