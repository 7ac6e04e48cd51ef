/* SPDX-License-Identifier: GPL-2.0 */
/* What the first lines of a text tell about all of it. */
#ifndef RDMATRACE_INPUT_TEXT_LAYOUT_H
#define RDMATRACE_INPUT_TEXT_LAYOUT_H

#include "input/text/lines.h"
#include "input/text/names.h"
#include "input/text/prefix.h"

/* Mail and terminals wrap lines at no more than this. */
#define WRAP_WIDTH_MAX	132

struct text_layout {
	const char *format;
	const char *kernel;
	enum text_form form;
	enum source_clock clock;
	s64 wall_offset_ns;
	size_t width;		/* of the longest line with an event */
	bool has_header;
	bool folded;		/* at @width exactly, even inside a word */
};

/*
 * Reads no further than it must, so that a pipe is not kept waiting, and
 * returns with @lines at their start. NULL, or a message for the caller to free.
 */
char *find_layout(struct lines *lines, struct event_names *names, struct text_layout *layout);

static inline bool parse_form(enum text_form form, struct text line, struct prefix *prefix)
{
	if (form == FORM_PERF_TRACE)
		return parse_perf_trace_prefix(line, prefix);
	return form == FORM_BARE ? parse_bare_prefix(line, prefix) : parse_prefix(line, prefix);
}

#endif
