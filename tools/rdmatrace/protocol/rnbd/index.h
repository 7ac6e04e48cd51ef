/* SPDX-License-Identifier: GPL-2.0 */
/* A hash table whose keys may repeat. Entries with one key come oldest first. */
#ifndef RDMATRACE_PROTOCOL_RNBD_INDEX_H
#define RDMATRACE_PROTOCOL_RNBD_INDEX_H

#include "lib/hash.h"

#define INDEX_CHAINS	4096
/* No search looks further, so a trace full of equal keys costs linear time. */
#define SEARCH_MAX	1024

struct link {
	struct link *prev, *next;	/* @prev is NULL outside a table */
	u64 key;			/* a hash: compare the entry too */
};

struct index {
	struct link *chains[INDEX_CHAINS];
};

static inline void index_remove(struct index *index, struct link *link)
{
	if (!link->prev)
		return;
	DL_DELETE(index->chains[link->key % INDEX_CHAINS], link);
	link->prev = NULL;
}

static inline void index_add(struct index *index, struct link *link, u64 key)
{
	index_remove(index, link);
	link->key = key;
	DL_APPEND(index->chains[key % INDEX_CHAINS], link);
}

struct search {
	struct link *next;
	u64 key;
	unsigned int steps;
};

static inline struct search index_search(const struct index *index, u64 key)
{
	return (struct search){ index->chains[key % INDEX_CHAINS], key };
}

/* The next entry, whose link is at @offset. It may be removed before the next call. */
static inline void *search_step(struct search *search, size_t offset)
{
	struct link *link;

	while ((link = search->next) && search->steps++ < SEARCH_MAX) {
		search->next = link->next;
		if (link->key == search->key)
			return (char *)link - offset;
	}
	return NULL;
}

#define search_next(search, type, member) \
	((type *)search_step(search, offsetof(type, member)))

#endif
