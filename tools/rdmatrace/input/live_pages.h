/* SPDX-License-Identifier: GPL-2.0 */
/* The raw pages of a running tracefs instance. */
#ifndef RDMATRACE_INPUT_LIVE_PAGES_H
#define RDMATRACE_INPUT_LIVE_PAGES_H

#include <event-parse.h>

#include "input/live_names.h"
#include "input/live_notes.h"

struct page_layout {
	unsigned int size;
	unsigned int long_size;		/* the kernel's */
	struct kbuffer *cursor;		/* scratch, for the functions below */
};

struct live_pages {
	struct page_layout layout;
	unsigned int cpu_count;
	u64 pages_per_cpu;		/* that the kernel's buffer holds */
	int *fds;
	struct process_names *names;	/* of the pages read so far */
	struct page_notes *notes;	/* may be set; it is freed with the rest */
};

/* While these are open, the kernel refuses to remove the folder @instance. */
struct live_pages *live_pages_open(const char *instance);
void live_pages_close(struct live_pages *pages);
/* Takes @cpu's oldest page, however full, out of the kernel. False if it has none. */
bool live_pages_read(struct live_pages *pages, unsigned int cpu, void *page);

/* The time on the trace clock, for which the instance must use "mono". */
s64 live_now(void);
/* Add this to a time on that clock for the Unix time. */
s64 live_wall_offset(void);

void page_layout_init(struct page_layout *layout, unsigned int size, unsigned int long_size);
void page_layout_release(struct page_layout *layout);
struct kbuffer *page_cursor_new(const struct page_layout *layout);

/* The time of the first or the last event, or the page's own if it has none. */
s64 page_first_time(const struct page_layout *layout, void *page);
s64 page_last_time(const struct page_layout *layout, void *page);
/* The time that the page's first event counts from. */
void page_set_time(void *page, s64 time);

/* Adds an event with the time of the one before it. False if there is no room. */
bool page_append(const struct page_layout *layout, void *page, const void *record, size_t length);

/*
 * A page that is read while the kernel still fills it comes in pieces. Appends
 * @next to @page if it is the piece that follows.
 */
bool page_join(const struct page_layout *layout, void *page, void *next);

/* Drops the events outside @since..@until. False if none is left. */
bool page_trim(const struct page_layout *layout, void *page, s64 since, s64 until);

#endif
