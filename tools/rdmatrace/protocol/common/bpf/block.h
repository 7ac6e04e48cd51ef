/* SPDX-License-Identifier: GPL-2.0 */
/*
 * For the agents of block drivers. A request is stashed when its driver is handed it. The
 * hooks at the end fire for other drivers too, and know theirs by its being in the stash.
 */
#ifndef RDMATRACE_PROTOCOL_COMMON_BPF_BLOCK_H
#define RDMATRACE_PROTOCOL_COMMON_BPF_BLOCK_H

#include "protocol/common/bpf/cells.h"
#include "protocol/common/bpf/stash.h"
#include "protocol/common/bpf/walk.h"

#define BLOCK_STAGES	(BIT(TIME_CLIENT_QUEUE) | BIT(TIME_REMOTE))
#define REQ_OP_MASK	0xff
#define HW_QUEUES_MAX	4096
#define TAG_WORDS_MAX	1024

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct gendisk {
	char disk_name[32];
};

struct request_queue {
	void *queuedata;
	struct gendisk *disk;
	struct blk_mq_tag_set *tag_set;
};

enum mq_rq_state { MQ_RQ_IDLE };

struct request {
	struct request_queue *q;
	u32 cmd_flags, __data_len;
	int tag;
	u64 start_time_ns;
	enum mq_rq_state state;
};

struct blk_mq_queue_data {
	struct request *rq;
};

struct sbitmap_word {
	unsigned long word, cleared;
};

struct sbitmap_queue {
	struct {
		unsigned int shift, map_nr;
		struct sbitmap_word *map;
	} sb;
};

struct blk_mq_tags {
	unsigned int nr_reserved_tags;
	struct sbitmap_queue bitmap_tags;
	struct request **rqs, **static_rqs;
};

struct blk_mq_tag_set {
	unsigned int nr_hw_queues;
	struct blk_mq_tags **tags;
};

#pragma clang attribute pop

/* A stashed request's ns[]. */
enum { IO_SENT, IO_OWNER };

enum { WALK_DEVICES };

/* The driver's own part follows the request. */
static __always_inline void *driver_part(const struct request *rq)
{
	return (void *)(address_of(rq) + bpf_core_type_size(struct request));
}

/* A request that comes @again keeps its start, and the process that it came from. */
static __always_inline void block_sent(const struct request *rq, bool again)
{
	struct stashed *io = again ? stash_find(address_of(rq)) : NULL;
	u64 now_ns = bpf_ktime_get_ns();

	if (!io) {
		io = stash_new(address_of(rq), BPF_CORE_READ(rq, start_time_ns) ?: now_ns);
		if (!io)
			return;
		io->ns[IO_OWNER] = agent_note_owner();
	}
	io->ns[IO_SENT] = now_ns;
}

/* Set the record's time first. */
static __always_inline void block_describe(struct agent_record *record, const struct request *rq,
					   const struct stashed *io)
{
	record->ns[TIME_CLIENT_QUEUE] = time_between(io->since_ns, io->ns[IO_SENT]);
	record->ns[TIME_REMOTE] = time_between(io->ns[IO_SENT], record->time_ns);
	record->stages = BLOCK_STAGES;
	record->pid = io->ns[IO_OWNER];
	record->place = address_of(BPF_CORE_READ(rq, q));
	record->bytes = BPF_CORE_READ(rq, __data_len);
	record->tag = BPF_CORE_READ(rq, tag);
	record->attempts = 1;
}

/* The protocol defines this. It adds the connection, the operation and the names. */
static __always_inline void describe_pending(struct agent_record *record, const struct request *rq);

struct {
	struct blk_mq_tag_set *set;
	struct blk_mq_tags *tags;
	u64 busy;			/* a bit for each tag of a word that is taken */
	u64 first_tag;			/* of that word */
} tags_at SEC(".data.tags");

static __always_inline void *pointer_at(const void *array, u64 index)
{
	void *pointer = NULL;

	bpf_probe_read_kernel(&pointer, sizeof(pointer), (void *)((u64)array + index * sizeof(void *)));
	return pointer;
}

static long visit_tag(u64 bit, void *unused)
{
	struct blk_mq_tags *tags = tags_at.tags;
	int tag = tags_at.first_tag + bit;
	struct agent_record *record;
	struct stashed *io;
	struct request *rq;
	u64 start_ns;
	bool sent;

	if (!(tags_at.busy >> (bit & 63) & 1))
		return 0;
	rq = pointer_at(BPF_CORE_READ(tags, rqs), tag);
	sent = BPF_CORE_READ(rq, state) != MQ_RQ_IDLE && BPF_CORE_READ(rq, tag) == tag;
	if (!sent)
		rq = pointer_at(BPF_CORE_READ(tags, static_rqs), tag);
	start_ns = BPF_CORE_READ(rq, start_time_ns);
	io = stash_find((u64)rq);
	/* One that was sent before the agent came is taken to have been sent at once. */
	if (!io && sent) {
		io = stash_new((u64)rq, start_ns ?: walking.now_ns);
		if (io)
			io->ns[IO_SENT] = io->since_ns;
	}
	start_ns = io && sent ? io->since_ns : start_ns;
	if (!start_ns || start_ns > walking.now_ns || BPF_CORE_READ(rq, tag) != tag ||
	    !walk_has_room(bit))
		return 0;
	record = walk_record(AGENT_PENDING);
	if (io && sent) {
		block_describe(record, rq, io);
	} else {
		record->ns[TIME_CLIENT_QUEUE] = walking.now_ns - start_ns;
		record->stages = BIT(TIME_CLIENT_QUEUE);
		record->place = address_of(BPF_CORE_READ(rq, q));
		record->tag = tag;
	}
	describe_pending(record, rq);
	walk_send();
	return 0;
}

static long visit_tag_word(u64 index, void *unused)
{
	struct blk_mq_tags *tags = tags_at.tags;
	struct sbitmap_word *word = (void *)((u64)BPF_CORE_READ(tags, bitmap_tags.sb.map) +
					     index * bpf_core_type_size(struct sbitmap_word));

	if (index >= BPF_CORE_READ(tags, bitmap_tags.sb.map_nr))
		return 1;
	tags_at.busy = BPF_CORE_READ(word, word) & ~BPF_CORE_READ(word, cleared);
	if (!tags_at.busy)
		return 0;
	tags_at.first_tag = BPF_CORE_READ(tags, nr_reserved_tags) +
			    (index << (BPF_CORE_READ(tags, bitmap_tags.sb.shift) & 7));
	bpf_loop(64, visit_tag, NULL, 0);
	return 0;
}

static long visit_hw_queue(u64 index, void *unused)
{
	struct blk_mq_tag_set *set = tags_at.set;
	struct blk_mq_tags *tags = pointer_at(BPF_CORE_READ(set, tags), index);

	/* Queues that share their tags all point to the same. */
	if (index >= BPF_CORE_READ(set, nr_hw_queues) || (index && tags == tags_at.tags))
		return 1;
	tags_at.tags = tags;
	bpf_loop(TAG_WORDS_MAX, visit_tag_word, NULL, 0);
	return 0;
}

static __always_inline void walk_tag_set(struct blk_mq_tag_set *set)
{
	tags_at.set = set;
	bpf_loop(HW_QUEUES_MAX, visit_hw_queue, NULL, 0);
}

#endif
