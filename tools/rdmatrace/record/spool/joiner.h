/* SPDX-License-Identifier: GPL-2.0 */
/* Joins the pieces of each CPU's page, and passes it on when the next one begins. */
#ifndef RDMATRACE_RECORD_SPOOL_JOINER_H
#define RDMATRACE_RECORD_SPOOL_JOINER_H

#include "input/live.h"

struct page_joiner {
	const struct page_layout *layout;
	unsigned int cpu_count;
	struct page_tap out;
	void **open;
};

void joiner_init(struct page_joiner *joiner, const struct page_layout *layout,
		 unsigned int cpu_count, struct page_tap out);
void joiner_add(struct page_joiner *joiner, unsigned int cpu, void *page);
/* Passes on the pages that are still open. */
void joiner_flush(struct page_joiner *joiner);
/* Does that, and frees @joiner's memory. */
void joiner_finish(struct page_joiner *joiner);

#endif
