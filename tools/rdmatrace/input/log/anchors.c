// SPDX-License-Identifier: GPL-2.0
/*
 * A line is cut into pieces of four bytes. Wherever an anchor of seven or more
 * lies, one such piece starts within its first four bytes. So four pieces of each
 * anchor are hashed, and only a line's pieces that hit one are compared.
 *
 * Example: "rpcrdma: " enters "rpcr", "pcrd", "crdm" and "rdma". The line
 * "] rpcrdma: x" is cut into "] rp", "crdm" and "a: x", and the second hits.
 */
#include <assert.h>

#include "input/log/anchors.h"

#define PIECE	4

static inline unsigned int bucket_of(const char *at)
{
	u32 piece;

	memcpy(&piece, at, PIECE);
	return piece * 0x9e3779b1U >> (32 - ANCHOR_BUCKET_BITS);
}

unsigned int anchors_add(struct anchors *anchors, struct text string)
{
	const size_t length = text_length(string);
	unsigned int index;

	for (index = 0; index < anchors->count; index++)
		if (text_length(anchors->strings[index]) == length &&
		    !memcmp(anchors->strings[index].start, string.start, length))
			return index;
	assert(index < ANCHORS_MAX && length >= ANCHOR_LENGTH_MIN);
	anchors->strings[anchors->count++] = string;
	for (unsigned int offset = 0; offset < PIECE; offset++) {
		u8 *first = &anchors->first[bucket_of(string.start + offset)];
		unsigned int piece = index * PIECE + offset + 1;

		anchors->next[piece] = *first;
		*first = piece;
	}
	return index;
}

const char *anchors_find(const struct anchors *anchors, struct text text, unsigned int *index)
{
	for (const char *at = text.start; text.end - at >= PIECE; at += PIECE) {
		unsigned int piece = anchors->first[bucket_of(at)];
		const char *found = NULL;

		/* Anchors can overlap, and so share a piece. */
		for (; piece; piece = anchors->next[piece]) {
			struct text string = anchors->strings[(piece - 1) / PIECE];
			const char *start = at - (piece - 1) % PIECE;

			if (start >= text.start && *start == *string.start && (!found || start < found) &&
			    (size_t)(text.end - start) >= text_length(string) &&
			    !memcmp(start, string.start, text_length(string))) {
				*index = (piece - 1) / PIECE;
				found = start;
			}
		}
		if (found)
			return found;
	}
	return NULL;
}
