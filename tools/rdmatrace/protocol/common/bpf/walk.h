/* SPDX-License-Identifier: GPL-2.0 */
/*
 * For the program "walk", which the command runs to find connections and the requests in
 * flight. That costs the I/O path nothing, and finds what hung before the agent was loaded.
 *
 * A walk takes no lock. An object that is freed under it reads as nonsense and never faults,
 * and a list that it loses the way in ends early. Lists have their oldest first, so that costs
 * only young requests. The command believes in an old one if two walks show it.
 */
#ifndef RDMATRACE_PROTOCOL_COMMON_BPF_WALK_H
#define RDMATRACE_PROTOCOL_COMMON_BPF_WALK_H

#include "protocol/common/bpf/agent.h"

#define WALK_DEPTH	4
#define LIST_MAX	65536
#define OLDEST_FEW	2

/* Only the command's one thread walks. The stack is too small for this. */
struct walk_state {
	struct cursor {
		struct list_head *head, *at;
	} cursors[WALK_DEPTH];
	struct agent_record record;
	u64 now_ns;
	u64 pending;
} walking SEC(".data.walk");

static __always_inline void walk_begin(void)
{
	walking.now_ns = bpf_ktime_get_ns();
	walking.pending = 0;
	control.walked = 0;
	control.walk_left_out = 0;
	control.in_use = 0;
}

/* Calls @visit, which takes its node from next_node(), until that returns 1. */
#define walk_list(depth, list, visit) do {					\
	walking.cursors[depth].head = (list);					\
	walking.cursors[depth].at = walking.cursors[depth].head;		\
	bpf_loop(LIST_MAX, visit, NULL, 0);					\
} while (0)

/* NULL at the end. */
static __always_inline struct list_head *next_node(unsigned int depth)
{
	struct cursor *cursor = &walking.cursors[depth];
	struct list_head *at = cursor->at, *next = BPF_CORE_READ(at, next);

	cursor->at = next;
	return next == cursor->head || next == at ? NULL : next;
}

static __always_inline struct agent_record *walk_record(enum agent_kind kind)
{
	walking.record = (struct agent_record){ .kind = kind, .time_ns = walking.now_ns };
	return &walking.record;
}

/* Whether to describe the request that has this place in its list. */
static __always_inline bool walk_has_room(u64 index)
{
	if (walking.pending < AGENT_PENDING_MAX || index < OLDEST_FEW)
		return true;
	control.walk_left_out++;
	return false;
}

static __always_inline void walk_send(void)
{
	walking.pending += walking.record.kind == AGENT_PENDING;
	if (control.walked < AGENT_WALKED_MAX && send_record(&walking.record))
		control.walked++;
	else
		control.walk_left_out++;
}

/* The lookup is slow, so it is made once. 0 if the kernel hides its symbols. */
#define symbol_address(cache, symbol) ({					\
	char name_[] = symbol;							\
										\
	if (!(cache))								\
		bpf_kallsyms_lookup_name(name_, sizeof(name_), 0, &(cache));	\
	(void *)(cache);							\
})

#endif
