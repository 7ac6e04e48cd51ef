// SPDX-License-Identifier: GPL-2.0
#include "lib/table.h"

void table_remove(struct table *table, struct entry *entry)
{
	if (!entry->hh.tbl || !table->oldest)
		return;
	HASH_DELETE(hh, table->oldest, entry);
	entry->hh.tbl = NULL;
}

void table_add(struct table *table, struct entry *entry, u64 high, u64 low)
{
	table_remove(table, entry);
	entry->key[0] = high;
	entry->key[1] = low;
	HASH_ADD(hh, table->oldest, key, sizeof(entry->key), entry);
}

struct entry *table_find(const struct table *table, u64 high, u64 low)
{
	const u64 key[2] = { high, low };
	struct entry *entry;

	HASH_FIND(hh, table->oldest, key, sizeof(key), entry);
	return entry;
}

struct entry *table_find_next(const struct entry *entry)
{
	for (struct UT_hash_handle *handle = entry->hh.hh_next; handle; handle = handle->hh_next) {
		struct entry *other = container_of(handle, struct entry, hh);

		if (other->key[0] == entry->key[0] && other->key[1] == entry->key[1])
			return other;
	}
	return NULL;
}
