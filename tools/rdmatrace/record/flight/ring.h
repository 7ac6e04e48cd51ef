/* SPDX-License-Identifier: GPL-2.0 */
/* The latest pages of all CPUs, in a fixed amount of memory. */
#ifndef RDMATRACE_RECORD_FLIGHT_RING_H
#define RDMATRACE_RECORD_FLIGHT_RING_H

#include "record/spool/joiner.h"

struct ring {
	struct page_joiner joiner;
	char *pages;
	unsigned int *cpus;		/* of each page */
	u64 capacity;
	u64 added;			/* pages, ever */
	s64 whole_since_ns;		/* no event from here on has been dropped */
};

void ring_init(struct ring *ring, const struct page_layout *layout, unsigned int cpu_count,
	       s64 bytes);
void ring_release(struct ring *ring);
/* For a page_tap whose context is the ring. */
void ring_add(void *context, unsigned int cpu, void *page);

/*
 * Copies out the events of @since_ns..@until_ns, each CPU's in order. All CPUs
 * are cut at the same two times, or requests would seem to have lost their ends.
 */
void ring_copy(const struct ring *ring, s64 since_ns, s64 until_ns, struct page_tap out);

#endif
