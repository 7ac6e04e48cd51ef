/* SPDX-License-Identifier: GPL-2.0 */
/* Reads one ring's pages, and copies out the records that are wanted. */
#ifndef RDMATRACE_INPUT_DAT_SCAN_H
#define RDMATRACE_INPUT_DAT_SCAN_H

#include "input/dat/file.h"

struct batch_entry {
	s64 time;
	u32 size;
	bool is_gap;	/* @data is a struct gap, not a record */
	u64 data[];
};

struct gap {
	s64 count;
	s64 since;
	bool wrapped;
	bool damaged;
};

/* A stretch of one ring. */
struct batch {
	struct batch *next;
	u8 *entries;
	size_t used;
	size_t capacity;

	u64 events;		/* wanted or not */
	s64 first_time;
	s64 last_time;
	u64 file_bytes;
	char *damage;
};

struct scanner {
	const struct dat_file *file;
	const struct dat_ring *ring;
	struct kbuffer *kbuffer;

	u64 offset;		/* of the next block or page */
	u64 blocks_left;
	size_t resume;		/* how much of that block has been scanned */
	u64 clock;		/* as stored, at the last record */
	s64 last_time;
	bool ended;
	bool in_gap;		/* damage has hidden events since @last_time */

	/* The losses that pages gave a count for, and whether one gave none. */
	s64 counted_losses;
	bool has_uncounted_loss;
};

static inline size_t entry_size(size_t data_size)
{
	return sizeof(struct batch_entry) + ((data_size + 7) & ~(size_t)7);
}

void scanner_init(struct scanner *scanner, const struct dat_file *file,
		  const struct dat_ring *ring);
void scanner_release(struct scanner *scanner);

/* Refills @batch with up to about @limit bytes, or with none if nothing is wanted. */
void scanner_fill(struct scanner *scanner, struct dat_scratch *scratch, struct batch *batch,
		  size_t limit);

#endif
