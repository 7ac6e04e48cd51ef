/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Holds a few times for a request between two hooks. To insert into a hash map and delete
 * again takes 770 instructions, so this is an array, in which a key has four places to choose
 * from. Where all four are taken, the oldest gives way, which also clears out requests that
 * never ended. One that loses its place is still counted, without the stages that these give.
 */
#ifndef RDMATRACE_PROTOCOL_COMMON_BPF_STASH_H
#define RDMATRACE_PROTOCOL_COMMON_BPF_STASH_H

#include "protocol/common/bpf/agent.h"

#define STASH_SET_BITS	14
#define STASH_WAYS	4

struct stashed {
	u64 key;			/* 0 if it is free */
	u64 since_ns;
	u64 ns[3];
};

struct stash_set {
	struct stashed ways[STASH_WAYS];
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1 << STASH_SET_BITS);
	__type(key, u32);
	__type(value, struct stash_set);
} stash SEC(".maps");

static __always_inline struct stash_set *stash_set_of(u64 key)
{
	return bpf_map_lookup_elem(&stash,
				   &(u32){ key * 0x9e3779b97f4a7c15ULL >> (64 - STASH_SET_BITS) });
}

static __always_inline struct stashed *find_in_set(struct stash_set *set, u64 key)
{
#pragma unroll
	for (int way = 0; way < STASH_WAYS; way++)
		if (set->ways[way].key == key)
			return &set->ways[way];
	return NULL;
}

static __always_inline struct stashed *stash_find(u64 key)
{
	struct stash_set *set = stash_set_of(key);

	return set ? find_in_set(set, key) : NULL;
}

static __always_inline struct stashed *claim_in_set(struct stash_set *set, u64 key)
{
	struct stashed *oldest = set->ways;

#pragma unroll
	for (int way = 0; way < STASH_WAYS; way++)
		if (!set->ways[way].key && !__sync_val_compare_and_swap(&set->ways[way].key, 0, key))
			return &set->ways[way];
#pragma unroll
	for (int way = 1; way < STASH_WAYS; way++)
		if (set->ways[way].since_ns < oldest->since_ns)
			oldest = &set->ways[way];
	return oldest;
}

static __always_inline struct stashed *stash_new(u64 key, u64 since_ns)
{
	struct stash_set *set = stash_set_of(key);
	struct stashed *stashed;

	if (!set)
		return NULL;
	stashed = find_in_set(set, key) ?: claim_in_set(set, key);
	*stashed = (struct stashed){ key, since_ns };
	return stashed;
}

static __always_inline void stash_free(struct stashed *stashed)
{
	/* Its times must have been read by now. */
	barrier();
	stashed->key = 0;
}

#endif
