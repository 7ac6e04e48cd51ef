/* SPDX-License-Identifier: GPL-2.0 */
/* The lines of a text, with what editors, terminals and mail did to it undone. */
#ifndef RDMATRACE_INPUT_TEXT_LINES_H
#define RDMATRACE_INPUT_TEXT_LINES_H

#include "input/stream.h"
#include "input/text/chars.h"

#define LINE_LENGTH_MAX	(1 << 20)

enum encoding {
	ENCODING_BYTES,
	ENCODING_WIDE,
	ENCODING_QUOTED_PRINTABLE,
};

/* UTF-16 or UTF-32. */
struct wide_form {
	unsigned int unit;	/* bytes; 0 for neither */
	bool big_endian;
};

struct lines {
	struct stream *stream;
	enum encoding encoding;
	struct wide_form wide;
	char *buffer;
	char *next;		/* whole lines, each with a newline, lie from here to @end */
	char *end;
	char *partial;		/* the start of a line that is still being read */
	size_t partial_length;
	u8 *encoded;		/* bytes that are not yet decoded */
	size_t encoded_length;

	u64 number;		/* of the last line returned */
	bool unterminated;	/* that line had no newline: the input ended in it */
	bool too_long;		/* reading stopped at a line past the limit */
};

/* Starts at the beginning of @stream. @lines is zeroed, or was started before. */
void lines_start(struct lines *lines, struct stream *stream);
void lines_release(struct lines *lines);
bool lines_refill(struct lines *lines);

/* Whether lines_next() would return a line without waiting for input. */
static inline bool lines_ready(const struct lines *lines)
{
	return lines->next < lines->end;
}

/* @line has a newline before and after it, and is valid until the next call. */
static inline bool lines_next(struct lines *lines, struct text *line)
{
	char *newline;

	if (!lines_ready(lines) && !lines_refill(lines))
		return false;
	newline = memchr(lines->next, '\n', lines->end - lines->next);
	*line = (struct text){ lines->next, newline };
	lines->next = newline + 1;
	lines->number++;
	return true;
}

#endif
