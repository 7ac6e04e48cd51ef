/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Lines of text that are added to a live trace in the past.
 *
 * The recorder meets a process only when it reads that process's events. A line written
 * to trace_marker then would follow them, too late for a reader that goes through the trace
 * once. So the line is made into the event that trace_marker would have made, and is put
 * into the page that is being read, at the time of its first event:
 *
 *	from the kernel:	| 1.0 call | 1.1 reply | 1.2 call |
 *	handed on:		| 1.0 call |  | 1.0 note |  | 1.1 reply | 1.2 call |
 *
 * These are pieces as page_join() knows them, and are one page again if there is room.
 */
#ifndef RDMATRACE_INPUT_LIVE_NOTES_H
#define RDMATRACE_INPUT_LIVE_NOTES_H

#include "lib/base.h"

struct page_layout;
struct page_notes;

/* @format is that of ftrace:print. NULL if it is not understood; the rest accept that. */
struct page_notes *page_notes_new(const struct page_layout *layout, unsigned int cpu_count,
				  const char *format);
void page_notes_free(struct page_notes *notes);

/* Adds a line for the page that is being read. */
void page_notes_add(struct page_notes *notes, const char *line);
/* If lines were added, cuts @page short, and keeps them and its rest for page_notes_take(). */
void page_notes_insert(struct page_notes *notes, unsigned int cpu, void *page);
/* Gives @cpu's next piece. False if none is kept. */
bool page_notes_take(struct page_notes *notes, unsigned int cpu, void *page);

#endif
