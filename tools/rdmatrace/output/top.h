/* SPDX-License-Identifier: GPL-2.0 */
/* What "rdmatrace top" shows: as text, on a terminal, and as metrics. */
#ifndef RDMATRACE_OUTPUT_TOP_H
#define RDMATRACE_OUTPUT_TOP_H

#include <stdio.h>

#include "analysis/recent.h"
#include "analysis/recent_who.h"

enum top_sort {
	SORT_RATE,
	SORT_THROUGHPUT,
	SORT_LATENCY,
	SORT_ERRORS,
	SORT_NAME,
	SORT_COUNT
};

const char *top_sort_name(enum top_sort sort);

/* Where top has each protocol from, for those whose driver is loaded. */
struct top_sources {
	struct top_source {
		enum protocol_id protocol;
		bool from_bpf;
		const char *why_not;	/* NULL if it is, or if tracefs was asked for */
	} protocols[PROTOCOL_COUNT];
	unsigned int count;
	u64 summed;			/* slow or failed requests that BPF could only count */
	u64 pending_left_out;		/* by the last walks */
};

struct top_view {
	const struct recent *recent;
	const struct recent_who *who;
	const struct places *places;
	const char *drivers;
	const struct top_sources *sources;	/* may be NULL */
	const char *lacks;		/* what this host cannot show, or NULL */
	/* Requests that have hung since before the start, so that no event shows them. */
	u64 unseen;
	const char *unseen_where;	/* the server or disk with the most */
	enum top_sort sort;
	unsigned int height;		/* the lines to fit into; 0 for no limit */
};

/* Which lines of the text are what, counting from 0. */
struct top_layout {
	unsigned int first_slow, slow_count;
	unsigned int headings[6];
	unsigned int heading_count;
};

struct top_layout top_write_text(FILE *out, const struct top_view *view);
void top_write_metrics(FILE *out, const struct top_view *view);

struct top_screen;

/* Takes over the terminal until top_screen_close() or exit(). */
struct top_screen *top_screen_open(struct top_view *view);
void top_screen_close(struct top_screen *screen);
/* Call when the view has new data. */
void top_screen_update(struct top_screen *screen);
/* Acts on keys and on a change of size. False if the user has asked to quit. */
bool top_screen_poll(struct top_screen *screen);

#endif
