// SPDX-License-Identifier: GPL-2.0
/*
 * A journal is a recording that is still being made, or whose recorder never
 * finished. The blocks of all CPUs lie mixed, in the order in which they filled:
 *
 *	formats  cpu0 cpu1 SYNC  cpu0 cpu0 cpu1 SYNC  cpu0 cpu0 cp
 *
 * At a SYNC, every CPU has been written up to one moment. What follows the last
 * is left out: a call from CPU 0 would seem unanswered if CPU 1 had its reply.
 */
#include <stdlib.h>

#include "input/dat/file.h"

static void add_block(struct dat_ring *ring, u64 offset)
{
	/* The list doubles whenever its length is a power of two. */
	if (!(ring->block_count & (ring->block_count - 1)))
		ring->blocks = xreallocarray(ring->blocks, max64(2 * ring->block_count, 1),
					     sizeof(*ring->blocks));
	ring->blocks[ring->block_count++] = offset;
}

/* Makes rings of the blocks before @end, and frees the rest. */
static void keep_rings(struct dat_file *file, struct dat_ring *by_cpu, u64 end)
{
	for (int cpu = 0; cpu < CPUS_MAX; cpu++) {
		struct dat_ring *ring = &by_cpu[cpu];

		while (ring->block_count && ring->blocks[ring->block_count - 1] >= end)
			ring->block_count--;
		if (!ring->block_count) {
			free(ring->blocks);
			continue;
		}
		ring->offset = ring->blocks[0];
		ring->page_size = file->page_size;
		ring->compressed = true;
		ring->cpu = cpu;
		ring->instance = intern_string("");
		file->rings = xreallocarray(file->rings, file->ring_count + 1, sizeof(*ring));
		file->rings[file->ring_count++] = *ring;
	}
}

void dat_read_journal(struct dat_file *file, u64 offset, u64 sections[OPTION_IDS])
{
	struct cursor cursor = cursor_at(file, offset);
	struct dat_ring *by_cpu = xzalloc(CPUS_MAX * sizeof(*by_cpu));
	struct dat_section section;
	u64 synced = 0;

	/* After a power cut, the end may be zeroes. */
	while (cursor_section(&cursor, &section) && cursor_skip(&cursor, section.size) &&
	       (section.id || section.size)) {
		struct cursor content = cursor_at(file, section.start);

		if (section.id < OPTION_IDS) {
			sections[section.id] = offset;
		} else if (section.id == JOURNAL_SYNC) {
			synced = offset;
		} else if (section.id == JOURNAL_PAGES) {
			u32 cpu = cursor_number(&content, 4);

			if (cpu >= CPUS_MAX || !section.packed)
				break;
			add_block(&by_cpu[cpu], content.at);
		}
		offset = cursor.at;
	}
	keep_rings(file, by_cpu, synced ?: file->size);
	free(by_cpu);
	file->rings_missing = !synced;
	source_damage(file->source,
		      "its recorder was killed, ran out of disk, or is still running");
}
