/* SPDX-License-Identifier: GPL-2.0 */
/* A running tracefs instance as a source of events. */
#ifndef RDMATRACE_INPUT_LIVE_H
#define RDMATRACE_INPUT_LIVE_H

#include "input/live_pages.h"
#include "input/source.h"

/* Sees each page as it leaves the kernel. */
struct page_tap {
	void (*page)(void *context, unsigned int cpu, void *page);
	void *context;
};

/* @pages must outlast the source. @tap may be empty. */
struct source *live_open(struct live_pages *pages, const struct event_table *wanted,
			 struct page_tap tap);

/* Makes an event known by the text of its "format" file, from the next round on. */
void live_add_format(struct source *source, const char *system, const char *format);

/*
 * Starts a round, in which source_next() gives the events up to @until_ns and
 * then NULL. That must be long enough ago for each CPU to have finished them.
 */
void live_begin_round(struct source *source, s64 until_ns);

/* After a round: whether events of its time were lost, which a later round will mark. */
bool live_loss_ahead(const struct source *source);
/* After a round: the most pages that it took from one CPU. */
u64 live_round_pages(const struct source *source);

#endif
