/* SPDX-License-Identifier: GPL-2.0 */
/* The decoder's messages about one trace: as it sends them, or from the spool. */
#ifndef RDMATRACE_INPUT_CTF_FEED_H
#define RDMATRACE_INPUT_CTF_FEED_H

#include "input/child.h"
#include "input/ctf/wire.h"
#include "input/extent.h"

/* Start from all zeroes. */
struct feed {
	struct child decoder;
	FILE *in;
	char *in_buffer;

	struct extent spooled;
	u64 next_block;

	u8 *block;		/* whole messages */
	size_t size, used;
};

/*
 * Decodes all of @traces but the last into the spool, one after the other.
 * Returns NULL, or a message to free.
 */
char *feeds_spool(struct feed *feeds, const struct ctf_traces *traces);

/* Starts at the first message of trace @index, again if need be. */
void feed_start(struct feed *feed, const struct ctf_traces *traces, unsigned int index);
/* Valid until the next call. NULL before WIRE_END means that the decoder died. */
const struct wire_message *feed_next(struct feed *feed);
void feed_stop(struct feed *feed);
void feed_free(struct feed *feed);

#endif
