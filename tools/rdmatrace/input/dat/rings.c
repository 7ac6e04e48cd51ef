// SPDX-License-Identifier: GPL-2.0
/* The table of where each CPU's data is. */
#include <stdlib.h>
#include <string.h>

#include "input/dat/file.h"

#define PAGE_MIN	256

bool dat_page_size_valid(u64 size)
{
	return size >= PAGE_MIN && size <= DAT_PAGE_MAX && !(size & (size - 1));
}

static bool overlaps_another(const struct dat_file *file, const struct dat_ring *ring)
{
	/* trace-cmd writes them in order, which spares the search. */
	const struct dat_ring *last = file->ring_count ? &file->rings[file->ring_count - 1] : NULL;

	if (!last || ring->offset >= last->offset + last->size)
		return false;
	for (const struct dat_ring *other = file->rings; other <= last; other++)
		if (ring->offset < other->offset + other->size &&
		    other->offset < ring->offset + ring->size)
			return true;
	return false;
}

void dat_add_ring(struct dat_file *file, const struct dat_ring *ring, const char *clock)
{
	if (!ring->size)
		return;
	if (file->ring_count == DAT_RINGS_MAX) {
		source_damage(file->source, "it has more than the limit of %d CPU buffers",
			      DAT_RINGS_MAX);
	} else if (ring->offset >= file->size) {
		source_damage(file->source,
			      "the file is cut short: it ends at byte %llu, before the data of CPU %d",
			      file->size, ring->cpu);
	} else if (ring->size > (u64)TIME_MAX || (u32)ring->cpu >= CPUS_MAX ||
		   !dat_page_size_valid(ring->page_size) || overlaps_another(file, ring)) {
		source_damage(file->source, "the table of CPU buffers is corrupt");
	} else if (clock && file->clock && clock_by_name(clock) != clock_by_name(file->clock)) {
		source_damage(file->source,
			      "the instance \"%s\" was left out: its clock is %s, and the others' is %s",
			      ring->instance, clock, file->clock);
	} else {
		if (!file->clock)
			file->clock = clock;
		file->rings = xreallocarray(file->rings, file->ring_count + 1, sizeof(*ring));
		file->rings[file->ring_count++] = *ring;
		return;
	}
	file->rings_missing = true;
}

static s64 statistic(const char *text, const char *name)
{
	const char *at = strstr(text, name);

	return at ? min64(max64(strtoll(at + strlen(name), NULL, 10), 0), 1LL << 48) : 0;
}

void dat_read_losses(struct dat_file *file, const char *text, const char **instance)
{
	const char *name = strstr(text, "Buffer: ");
	struct dat_losses losses;

	if (name) {
		name += strlen("Buffer: ");
		*instance = intern(name, strcspn(name, "\n"));
	}
	losses = (struct dat_losses){
		.instance = *instance,
		.cpu = min64(statistic(text, "CPU: "), CPUS_MAX),
		.overwritten = statistic(text, "\noverrun: "),
		.dropped = statistic(text, "\ndropped events: "),
	};
	if ((!losses.overwritten && !losses.dropped) || file->losses_count == DAT_RINGS_MAX)
		return;
	file->losses = xreallocarray(file->losses, file->losses_count + 1, sizeof(losses));
	file->losses[file->losses_count++] = losses;
}

static u64 page_align(const struct dat_file *file, u64 offset)
{
	return (offset + file->page_size - 1) & ~(u64)(file->page_size - 1);
}

/* A compressed ring is a count of blocks, and then those. */
static u64 measure_blocks(const struct dat_file *file, u64 offset)
{
	struct cursor cursor = cursor_at(file, offset);

	for (u32 count = cursor_number(&cursor, 4); count && !cursor.failed; count--) {
		u32 packed = cursor_number(&cursor, 4);

		if (!packed || !cursor_skip(&cursor, 4ULL + packed))
			return file->size - offset;
	}
	return cursor.failed ? file->size - offset : cursor.at - offset;
}

/* A plain ring ends where the time on its pages goes back. */
static u64 measure_pages(const struct dat_file *file, u64 offset)
{
	u64 at, last = 0;

	for (at = offset; at < file->size; at += file->page_size) {
		struct cursor cursor = cursor_at(file, at);
		u64 time = cursor_number(&cursor, 8);

		if (time < last)
			break;
		last = time;
	}
	return at - offset;
}

void dat_salvage_rings(struct dat_file *file, u64 offset, bool compressed, const char *clock)
{
	struct dat_ring ring = {
		.offset = page_align(file, offset),
		.page_size = file->page_size,
		.compressed = compressed,
		.instance = intern_string("?"),
	};

	file->rings_missing = true;
	for (; ring.offset < file->size && ring.cpu < CPUS_MAX; ring.cpu++) {
		ring.size = compressed ? measure_blocks(file, ring.offset) :
					 measure_pages(file, ring.offset);
		dat_add_ring(file, &ring, clock);
		ring.offset = page_align(file, ring.offset + ring.size);
	}
}
