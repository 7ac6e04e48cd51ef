/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A transcript is a source written out as text, with only the events and fields
 * that were wanted of it. It reads back as the same events, whatever kind the
 * source was. Since its values have names and types, they can be replaced on the
 * way. Documentation/bundle.rst has the format.
 */
#ifndef RDMATRACE_INPUT_TRANSCRIPT_TRANSCRIPT_H
#define RDMATRACE_INPUT_TRANSCRIPT_TRANSCRIPT_H

#include <stdio.h>

#include "input/source.h"

#define TRANSCRIPT_MAGIC	"rdmatrace-transcript "
#define TRANSCRIPT_FORMAT	1

struct stream;

/* Takes over @stream. Returns NULL with *@error set on failure. */
struct source *transcript_open(struct stream *stream, const struct event_table *wanted,
			       char **error);

struct transcriber {
	/* Outside these times, only events that @keep_outside picks are written. */
	s64 since_ns, until_ns;
	bool (*keep_outside)(const struct event *event);
	/*
	 * Optional. Changes the values and the text of @event, which is a copy. What it
	 * points them to must last until its next call. False leaves the event out.
	 */
	bool (*edit)(struct event *event);
};

/* Reads @source to its end. It was opened with @wanted. */
void transcript_write(FILE *out, struct source *source, const struct event_table *wanted,
		      const struct transcriber *transcriber);

#endif
