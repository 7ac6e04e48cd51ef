/* SPDX-License-Identifier: GPL-2.0 */
/* Sorts records that come a little out of order, in bounded memory. */
#ifndef RDMATRACE_INPUT_TEXT_REORDER_H
#define RDMATRACE_INPUT_TEXT_REORDER_H

#include "input/text/records.h"

struct reorder {
	struct record **heap;
	size_t count;
	unsigned int capacity;
	size_t bytes;
	s64 newest;
	struct record *taken;
};

/* As record_reader_next(), but by time. @reorder starts out zeroed. */
const struct record *reorder_next(struct reorder *reorder, struct record_reader *reader);
void reorder_clear(struct reorder *reorder);

#endif
