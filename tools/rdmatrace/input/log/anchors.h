/* SPDX-License-Identifier: GPL-2.0 */
/* Finds any of a set of strings in a line, at a cost that does not grow with the set. */
#ifndef RDMATRACE_INPUT_LOG_ANCHORS_H
#define RDMATRACE_INPUT_LOG_ANCHORS_H

#include "input/text/chars.h"

#define ANCHOR_LENGTH_MIN	7
#define ANCHORS_MAX		60
#define ANCHOR_BUCKET_BITS	14

struct anchors {
	unsigned int count;
	struct text strings[ANCHORS_MAX];
	/* Of the pieces with one hash: the first, then each one's next. 0 ends a chain. */
	u8 first[1 << ANCHOR_BUCKET_BITS];
	u8 next[ANCHORS_MAX * 4 + 1];
};

/* Returns its index, which is the old one if it is there already. @string must last. */
unsigned int anchors_add(struct anchors *anchors, struct text string);

/* The start of the first anchor in @text, with its index; or NULL. */
const char *anchors_find(const struct anchors *anchors, struct text text, unsigned int *index);

#endif
