// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "record/flight/ring.h"

static void *ring_page(const struct ring *ring, u64 number)
{
	return ring->pages + number % ring->capacity * ring->joiner.layout->size;
}

static void store_page(void *context, unsigned int cpu, void *page)
{
	struct ring *ring = context;
	const struct page_layout *layout = ring->joiner.layout;
	void *slot = ring_page(ring, ring->added);

	if (ring->added >= ring->capacity)
		ring->whole_since_ns = max64(ring->whole_since_ns,
					     page_last_time(layout, slot) + 1);
	memcpy(slot, page, layout->size);
	ring->cpus[ring->added++ % ring->capacity] = cpu;
}

void ring_init(struct ring *ring, const struct page_layout *layout, unsigned int cpu_count,
	       s64 bytes)
{
	*ring = (struct ring){ .capacity = max64(bytes / layout->size, 1) };
	ring->pages = xreallocarray(NULL, ring->capacity, layout->size);
	/* Take the memory now, and not in the middle of a fault. */
	memset(ring->pages, 0xff, ring->capacity * layout->size);
	ring->cpus = xreallocarray(NULL, ring->capacity, sizeof(*ring->cpus));
	joiner_init(&ring->joiner, layout, cpu_count, (struct page_tap){ store_page, ring });
}

void ring_release(struct ring *ring)
{
	joiner_finish(&ring->joiner);
	free(ring->pages);
	free(ring->cpus);
}

void ring_add(void *context, unsigned int cpu, void *page)
{
	struct ring *ring = context;

	joiner_add(&ring->joiner, cpu, page);
}

void ring_copy(const struct ring *ring, s64 since_ns, s64 until_ns, struct page_tap out)
{
	const struct page_layout *layout = ring->joiner.layout;
	u64 first = ring->added - min64(ring->added, ring->capacity);
	void *copy = xzalloc(layout->size);

	/* The closed pages, and then each CPU's open one. */
	for (u64 number = first; number < ring->added + ring->joiner.cpu_count; number++) {
		bool closed = number < ring->added;
		unsigned int cpu = closed ? ring->cpus[number % ring->capacity] :
					    number - ring->added;
		const void *page = closed ? ring_page(ring, number) : ring->joiner.open[cpu];

		if (page && page_trim(layout, memcpy(copy, page, layout->size), since_ns, until_ns))
			out.page(out.context, cpu, copy);
	}
	free(copy);
}
