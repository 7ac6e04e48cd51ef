// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "lib/table.h"

/* Walking this many costs less than hashing, and needs no array. */
#define UNHASHED_MAX	4
#define CHAINS_MIN	64
/* At least. Each other entry on a chain is a likely cache miss. */
#define CHAINS_PER_ENTRY	2

static struct entry **chain_of(const struct table *table, u64 high, u64 low)
{
	if (!table->chains)
		return (struct entry **)&table->only_chain;
	return &table->chains[hash64(high * 0x9e3779b97f4a7c15ULL + low) & table->mask];
}

static bool has_key(const struct entry *entry, u64 high, u64 low)
{
	return entry->key[1] == low && entry->key[0] == high;
}

static void add_to_chain(struct table *table, struct entry *entry)
{
	struct entry **chain = chain_of(table, entry->key[0], entry->key[1]);

	DL_APPEND2(*chain, entry, chain_prev, chain_next);
}

/* Filling the new chains oldest first keeps equal keys in order. */
static void grow(struct table *table)
{
	unsigned int chains = table->chains ? 2 * (table->mask + 1) : CHAINS_MIN;

	free(table->chains);
	table->chains = xzalloc(chains * sizeof(void *));
	table->mask = chains - 1;
	table->only_chain = NULL;
	for (struct entry *entry = table->oldest; entry; entry = entry->newer)
		add_to_chain(table, entry);
}

void table_remove(struct table *table, struct entry *entry)
{
	struct entry **chain;

	if (!entry->chain_prev)
		return;
	chain = chain_of(table, entry->key[0], entry->key[1]);
	DL_DELETE2(*chain, entry, chain_prev, chain_next);
	DL_DELETE2(table->oldest, entry, older, newer);
	entry->chain_prev = NULL;
	if (!--table->count && table->chains) {
		free(table->chains);
		table->chains = NULL;
	}
}

struct entry *table_remove_all(struct table *table)
{
	struct entry *oldest = table->oldest;

	for (struct entry *entry = oldest; entry; entry = entry->newer)
		entry->chain_prev = NULL;
	if (table->chains)
		memset(table->chains, 0, (table->mask + 1) * sizeof(void *));
	*table = (struct table){ .chains = table->chains, .mask = table->mask };
	return oldest;
}

void table_add(struct table *table, struct entry *entry, u64 high, u64 low)
{
	table_remove(table, entry);
	if (table->count++ >= (table->chains ? table->mask / CHAINS_PER_ENTRY : UNHASHED_MAX))
		grow(table);
	entry->key[0] = high;
	entry->key[1] = low;
	add_to_chain(table, entry);
	DL_APPEND2(table->oldest, entry, older, newer);
}

static struct entry *find_from(struct entry *entry, u64 high, u64 low)
{
	while (entry && !has_key(entry, high, low))
		entry = entry->chain_next;
	return entry;
}

struct entry *table_find(const struct table *table, u64 high, u64 low)
{
	return find_from(*chain_of(table, high, low), high, low);
}

struct entry *table_find_next(const struct entry *entry)
{
	return find_from(entry->chain_next, entry->key[0], entry->key[1]);
}

/* The first of a chain points back to its last, which points to nothing. */
static struct entry *chain_before(const struct entry *entry)
{
	return entry->chain_prev->chain_next ? entry->chain_prev : NULL;
}

static struct entry *find_back_from(struct entry *entry, u64 high, u64 low)
{
	while (entry && !has_key(entry, high, low))
		entry = chain_before(entry);
	return entry;
}

struct entry *table_find_newest(const struct table *table, u64 high, u64 low)
{
	const struct entry *first = *chain_of(table, high, low);

	return first ? find_back_from(first->chain_prev, high, low) : NULL;
}

struct entry *table_find_previous(const struct entry *entry)
{
	return find_back_from(chain_before(entry), entry->key[0], entry->key[1]);
}

void *table_new(struct table *table, size_t size, unsigned int limit, u64 high, u64 low)
{
	struct entry *entry;

	if (table->count >= limit)
		return NULL;
	entry = xzalloc(size);
	table_add(table, entry, high, low);
	return entry;
}

void *table_new_evicting(struct table *table, size_t size, unsigned int limit, u64 high, u64 low)
{
	if (table->count >= limit)
		table_delete(table, table->oldest);
	return table_new(table, size, limit, high, low);
}

void table_delete(struct table *table, void *object)
{
	if (object)
		table_remove(table, object);
	free(object);
}

void table_delete_all(struct table *table)
{
	struct entry *entry, *next;

	LL_FOREACH_SAFE2(table->oldest, entry, next, newer)
		free(entry);
	free(table->chains);
	*table = (struct table){};
}
