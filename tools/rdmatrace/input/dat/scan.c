// SPDX-License-Identifier: GPL-2.0
/*
 * A page has a time stamp, a length, and then records that each give the time since
 * the one before. The scan adds those up, checks each length against the page's, and
 * copies the wanted records to a batch, with their times.
 *
 * Example: a page stamped 5,000 with deltas of 0, 30 and 12 has events at 5,000, 5,030
 * and 5,042. If its "missed" bit is set, a gap from the last page's last event to 5,000
 * goes first. A damaged page is skipped, and becomes such a gap.
 */
#include <endian.h>
#include <kbuffer.h>
#include <stdlib.h>
#include <string.h>

#include "input/dat/scan.h"

/* The top bits of a page's "commit" word. */
#define PAGE_MISSED		BIT(31)
#define PAGE_MISSED_STORED	BIT(30)
#define PAGE_LENGTH_MASK	(BIT(30) - 1)

/* A record starts with one word that holds both. */
#define TYPE_BITS		5
#define DELTA_BITS		27

/* An absolute time stamp lacks the clock's top five bits. */
#define STAMP_MASK		(BIT(59) - 1)
/* The kernel keeps a ring in order, so a step back of this much is damage. */
#define STEP_BACK_MAX		NSEC_PER_SEC
#define PLAIN_READ_SIZE		(64 << 10)
/* So that a ring with nothing wanted in it still shows progress. */
#define BLOCKS_PER_BATCH	64

void scanner_init(struct scanner *scanner, const struct dat_file *file,
		  const struct dat_ring *ring)
{
	struct cursor cursor = cursor_at(file, ring->offset);

	*scanner = (struct scanner){
		.file = file,
		.ring = ring,
		.offset = ring->offset,
		.last_time = UNKNOWN,
	};
	scanner->kbuffer = kbuffer_alloc(file->long_size == 8 ? KBUFFER_LSIZE_8 : KBUFFER_LSIZE_4,
					 file->big_endian ? KBUFFER_ENDIAN_BIG :
							    KBUFFER_ENDIAN_LITTLE);
	if (!scanner->kbuffer)
		die("out of memory");
	if (ring->blocks) {
		scanner->blocks_left = ring->block_count;
	} else if (ring->compressed) {
		scanner->blocks_left = cursor_number(&cursor, 4);
		scanner->offset += 4;
	}
}

void scanner_release(struct scanner *scanner)
{
	kbuffer_free(scanner->kbuffer);
}

static void damaged(struct scanner *scanner, struct batch *batch, const char *what,
		    const char *problem)
{
	scanner->in_gap = true;
	if (!batch->damage)
		batch->damage = xasprintf("%s of CPU %d near byte %llu %s", what,
					  scanner->ring->cpu, scanner->offset, problem);
}

static inline s64 to_time(const struct dat_file *file, u64 clock)
{
	if (file->tsc_multiplier)
		clock = ((clock >> 32) * file->tsc_multiplier << (32 - file->tsc_shift)) +
			((clock & UINT32_MAX) * file->tsc_multiplier >> file->tsc_shift);
	return min64((s64)(clock < TIME_MAX ? clock : TIME_MAX) + file->time_offset, TIME_MAX);
}

static inline void add_entry(struct batch *batch, s64 time, bool is_gap, const void *data,
			     size_t size)
{
	struct batch_entry *entry;

	if (batch->used + entry_size(size) > batch->capacity) {
		batch->capacity = (batch->used + entry_size(size)) * 5 / 4;
		batch->entries = xreallocarray(batch->entries, batch->capacity, 1);
	}
	entry = (struct batch_entry *)(batch->entries + batch->used);
	entry->time = time;
	entry->size = size;
	entry->is_gap = is_gap;
	memcpy(entry->data, data, size);
	batch->used += entry_size(size);
}

/* Notes what was lost before the first record of a page. */
static void add_gap(struct scanner *scanner, struct batch *batch, s64 time, const u8 *page,
		    u64 commit)
{
	const unsigned int long_size = scanner->file->long_size;
	size_t end = 8 + long_size + (commit & PAGE_LENGTH_MASK);
	struct gap gap = { .count = UNKNOWN, .since = scanner->last_time,
			   .damaged = scanner->in_gap };

	if (commit & PAGE_MISSED) {
		gap.wrapped = !known(gap.since);
		if (commit & PAGE_MISSED_STORED && end + long_size <= scanner->ring->page_size) {
			gap.count = dat_number(scanner->file, page + end, long_size) &
				    (BIT(40) - 1);
			scanner->counted_losses += gap.count;
		} else {
			scanner->has_uncounted_loss = true;
		}
	}
	scanner->in_gap = false;
	add_entry(batch, time, true, &gap, sizeof(gap));
}

/*
 * kbuffer_next_event() follows lengths unchecked, and loops for ever on some.
 * kbuffer_raw_get() takes one step at a time, and each can be checked. Calling
 * it for the usual record, whose type is its length in words, would take a
 * fifth of a report's time.
 */
static inline bool read_record(const struct scanner *scanner, u8 *page, u8 *at,
			       struct kbuffer_raw_info *record)
{
	struct kbuffer_raw_info other;
	u32 word;

	memcpy(&word, at, sizeof(word));
	if (scanner->file->big_endian) {
		record->type = be32toh(word) >> DELTA_BITS;
		record->delta = be32toh(word) & (BIT(DELTA_BITS) - 1);
	} else {
		record->type = le32toh(word) & (BIT(TYPE_BITS) - 1);
		record->delta = le32toh(word) >> TYPE_BITS;
	}
	record->length = record->type * 4;
	record->next = at + sizeof(word) + record->length;
	if (record->type && record->type < KBUFFER_TYPE_PADDING)
		return true;
	other.next = at;
	if (!kbuffer_raw_get(scanner->kbuffer, page, &other))
		return false;
	*record = other;
	return true;
}

static void scan_records(struct scanner *scanner, struct batch *batch, u8 *page, u64 clock,
			 u64 commit)
{
	const struct dat_file *file = scanner->file;
	u8 *at = page + 8 + file->long_size, *end = at + (commit & PAGE_LENGTH_MASK);
	struct kbuffer_raw_info record;
	u64 events = 0, last = 0;

	for (; at < end && read_record(scanner, page, at, &record); at = record.next) {
		u8 *data = (u8 *)record.next - record.length;

		/* Padding with no time fills the rest of the page. */
		if (record.type == KBUFFER_TYPE_PADDING && !record.delta)
			break;
		if (record.length < 0 || (u8 *)record.next > end ||
		    (record.type < KBUFFER_TYPE_PADDING && record.length < RECORD_HEADER_SIZE)) {
			damaged(scanner, batch, "a record", "has an impossible length");
			break;
		}
		if (record.type == KBUFFER_TYPE_TIME_STAMP)
			clock = (clock & ~STAMP_MASK) | record.delta;
		else
			clock += record.delta;
		if (record.type >= KBUFFER_TYPE_PADDING)
			continue;
		if (!events++) {
			batch->first_time = min_known(batch->first_time, to_time(file, clock));
			if (commit & PAGE_MISSED || scanner->in_gap)
				add_gap(scanner, batch, to_time(file, clock), page, commit);
		}
		last = clock;
		if (file->wanted_types[record_type(data)])
			add_entry(batch, to_time(file, clock), false, data, record.length);
	}
	if (!events)
		return;
	scanner->clock = last;
	scanner->last_time = to_time(file, last);
	batch->last_time = max64(batch->last_time, scanner->last_time);
	batch->events += events;
}

static bool steps_back(u64 from, u64 to)
{
	return from > to && from - to > STEP_BACK_MAX;
}

/* @left counts the bytes from @page to the end of its block. */
static void scan_page(struct scanner *scanner, struct batch *batch, u8 *page, size_t left)
{
	const struct dat_file *file = scanner->file;
	const size_t size = scanner->ring->page_size, header = 8 + file->long_size;
	u64 commit = dat_number(file, page + 8, file->long_size);
	u64 clock = kbuffer_subbuf_timestamp(scanner->kbuffer, page);
	u64 next = left >= 2 * size ? kbuffer_subbuf_timestamp(scanner->kbuffer, page + size) : 0;
	bool next_is_sound = next && next >= scanner->clock;

	if ((commit & PAGE_LENGTH_MASK) > size - header) {
		damaged(scanner, batch, "a page", "has an impossible length");
		return;
	}
	if (!(commit & PAGE_LENGTH_MASK)) {
		/* The kernel stamps even an empty page; a hole in the file has no stamp. */
		if (!clock && scanner->clock)
			damaged(scanner, batch, "a page", "is all zeroes");
		return;
	}
	if (clock >= TIME_MAX || steps_back(scanner->clock, clock) ||
	    (next_is_sound && steps_back(clock, next))) {
		damaged(scanner, batch, "a page", "has a time that is out of order");
		/* Unless the next page sides with the last, it is the last that was wrong. */
		if (clock >= TIME_MAX || next_is_sound)
			return;
	}
	scan_records(scanner, batch, page, clock, commit);
}

static size_t read_block(struct scanner *scanner, struct dat_scratch *scratch,
			 struct batch *batch, struct cursor *cursor)
{
	const char *problem;
	size_t size;

	problem = dat_unpack(cursor, scratch, DAT_CHUNK_MAX, &size);
	if (!problem && size % scanner->ring->page_size)
		problem = "is not a whole number of pages";
	if (!problem)
		return size;
	damaged(scanner, batch, "the compressed data", problem);
	return 0;
}

static size_t read_pages(struct scanner *scanner, struct dat_scratch *scratch,
			 struct batch *batch, struct cursor *cursor, size_t limit)
{
	const struct dat_ring *ring = scanner->ring;
	s64 left = min64(ring->offset + ring->size, cursor->end) - cursor->at;
	size_t size = min64(left, max64(min64(limit, PLAIN_READ_SIZE), ring->page_size));

	size -= size % ring->page_size;
	if (size && cursor_read(cursor, dat_scratch_reserve(scratch, size), size))
		return size;
	damaged(scanner, batch, "the data", "is cut short");
	cursor->failed = true;
	return 0;
}

static bool at_end(struct scanner *scanner, struct batch *batch)
{
	const struct dat_ring *ring = scanner->ring;
	u64 end = ring->offset + ring->size;

	if (ring->blocks)
		return !scanner->blocks_left;
	if (!ring->compressed)
		return scanner->offset >= end;
	if (scanner->blocks_left && scanner->offset < end)
		return false;
	/* Versions of trace-cmd differ on whether the size includes the count. */
	if (scanner->blocks_left || (scanner->offset != end && scanner->offset != end + 4))
		damaged(scanner, batch, "the compressed data", "ends before it should");
	return true;
}

/* Scans the next block, or as much of it as fits. False if some is left. */
static bool scan_block(struct scanner *scanner, struct dat_scratch *scratch, struct batch *batch,
		       size_t limit)
{
	struct cursor cursor = cursor_at(scanner->file, scanner->offset);
	size_t size = scanner->ring->compressed ?
			      read_block(scanner, scratch, batch, &cursor) :
			      read_pages(scanner, scratch, batch, &cursor, limit);

	for (; scanner->resume < size; scanner->resume += scanner->ring->page_size) {
		/* With very many CPUs, unpacking a block twice is the price of bounded memory. */
		if (batch->used >= limit)
			return false;
		scan_page(scanner, batch, scratch->plain + scanner->resume, size - scanner->resume);
	}
	batch->file_bytes += cursor.at - scanner->offset;
	scanner->offset = cursor.at;
	scanner->resume = 0;
	scanner->blocks_left--;
	if (scanner->ring->blocks && scanner->blocks_left)
		scanner->offset = scanner->ring->blocks[scanner->ring->block_count -
							scanner->blocks_left];
	scanner->ended = cursor.failed;
	return true;
}

void scanner_fill(struct scanner *scanner, struct dat_scratch *scratch, struct batch *batch,
		  size_t limit)
{
	*batch = (struct batch){
		.entries = batch->entries,
		.capacity = batch->capacity,
		.first_time = UNKNOWN,
		.last_time = UNKNOWN,
	};
	for (int blocks = 0; blocks < BLOCKS_PER_BATCH && !scanner->ended; blocks++) {
		scanner->ended = at_end(scanner, batch);
		if (scanner->ended || batch->used > limit / 2 ||
		    !scan_block(scanner, scratch, batch, limit))
			break;
	}
}
