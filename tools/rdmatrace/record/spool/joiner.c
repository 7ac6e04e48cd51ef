// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "record/spool/joiner.h"

void joiner_init(struct page_joiner *joiner, const struct page_layout *layout,
		 unsigned int cpu_count, struct page_tap out)
{
	*joiner = (struct page_joiner){
		.layout = layout,
		.cpu_count = cpu_count,
		.out = out,
		.open = xzalloc(cpu_count * sizeof(void *)),
	};
}

void joiner_add(struct page_joiner *joiner, unsigned int cpu, void *page)
{
	if (joiner->open[cpu] && page_join(joiner->layout, joiner->open[cpu], page))
		return;
	if (joiner->open[cpu])
		joiner->out.page(joiner->out.context, cpu, joiner->open[cpu]);
	else
		joiner->open[cpu] = xzalloc(joiner->layout->size);
	memcpy(joiner->open[cpu], page, joiner->layout->size);
}

void joiner_flush(struct page_joiner *joiner)
{
	for (unsigned int cpu = 0; cpu < joiner->cpu_count; cpu++) {
		if (joiner->open[cpu])
			joiner->out.page(joiner->out.context, cpu, joiner->open[cpu]);
		free(joiner->open[cpu]);
		joiner->open[cpu] = NULL;
	}
}

void joiner_finish(struct page_joiner *joiner)
{
	joiner_flush(joiner);
	free(joiner->open);
}
