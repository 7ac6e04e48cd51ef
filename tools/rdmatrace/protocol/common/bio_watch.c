// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the bios that a completion ends. The block layer merges bios into one
 * request and splits a bio over several, so a request's completion counts
 * against every bio that it overlaps. Bios at 2048+8 and 2056+16 are ended by
 * requests at 2048+16 and 2064+8: the first by the first, the second by both.
 *
 * To find overlaps in constant time, a bio is filed under the block of the disk
 * in which it starts, with blocks at least as long as it is. It can then reach
 * only into the next block.
 */
#include "protocol/common/block.h"

#define SIZE_CLASSES	7
#define NEIGHBOURS_MAX	4096

/* Blocks are 256 sectors long in the first class, and 16 times as long in each next. */
static unsigned int block_shift(unsigned int size_class)
{
	return 8 + 4 * size_class;
}

static unsigned int size_class_of(u32 sectors)
{
	unsigned int size_class = 0;

	while (sectors > BIT(block_shift(size_class)))
		size_class++;
	return size_class;
}

static u64 disk_key(const struct block_message *message, unsigned int size_class)
{
	return key_pair(message->event->host << 6 | bio_op(message) << 3 | size_class,
			message->dev);
}

void bio_watch_add(struct bio_watches *watches, struct bio_watch *watch,
		   const struct block_message *queued)
{
	unsigned int size_class = size_class_of(queued->sectors);

	watch->sector = queued->sector;
	watch->sectors = queued->sectors;
	watch->sectors_left = queued->sectors;
	watches->size_classes[bio_op(queued)] |= BIT(size_class);
	table_add(&watches->table, &watch->entry, disk_key(queued, size_class),
		  queued->sector >> block_shift(size_class));
}

/* How many of @watch's sectors @done completes. A split bio is logged with its last part. */
static u64 overlap(const struct bio_watch *watch, const struct block_message *done)
{
	u64 end = done->sector + done->sectors, watch_end = watch->sector + watch->sectors;

	if (watch_end <= done->sector || watch->sector >= end)
		return 0;
	if (done->step == BLOCK_BIO_COMPLETE)
		return watch_end == end ? watch->sectors : 0;
	return (watch_end < end ? watch_end : end) -
	       (watch->sector > done->sector ? watch->sector : done->sector);
}

/* Shares @left sectors among the bios that start in one block. False once they are used up. */
static bool complete_block(struct bio_watches *watches, const struct block_message *done,
			   unsigned int size_class, u64 block, bool exactly, s64 *left)
{
	unsigned int steps = 0;
	struct bio_watch *watch;

	table_for_each_equal(watch, &watches->table, entry, disk_key(done, size_class), block) {
		u64 sectors = overlap(watch, done);

		if (steps++ == NEIGHBOURS_MAX) {
			session_over_limit(watches->session, "bios in flight to one spot of a disk",
					   NEIGHBOURS_MAX);
			break;
		}
		if (exactly ? watch->sector != done->sector || watch->sectors != done->sectors :
			      !sectors)
			continue;
		if (sectors >= watch->sectors_left) {
			bio_watch_remove(watches, watch);
			watches->done(watches, watch, done);
		} else {
			watch->sectors_left -= sectors;
		}
		*left -= (s64)sectors;
		if (*left <= 0)
			return false;
	}
	return true;
}

void bio_watches_complete(struct bio_watches *watches, const struct block_message *done)
{
	unsigned int size_class = size_class_of(done->sectors);
	s64 left = done->sectors;

	/* A flush request is the block layer's own; the empty write that asked for it follows. */
	if (done->op == BLOCK_FLUSH || !table_count(&watches->table) ||
	    !complete_block(watches, done, size_class, done->sector >> block_shift(size_class),
			    true, &left) ||
	    !left || done->sectors > UINT32_MAX / SECTOR_BYTES)
		return;
	for (size_class = 0; size_class < SIZE_CLASSES; size_class++) {
		u64 first = done->sector >> block_shift(size_class);
		u64 last = (done->sector + done->sectors - 1) >> block_shift(size_class);

		if (!(watches->size_classes[done->op] & BIT(size_class)))
			continue;
		for (u64 block = first ? first - 1 : 0; block <= last; block++)
			if (!complete_block(watches, done, size_class, block, false, &left))
				return;
	}
}
