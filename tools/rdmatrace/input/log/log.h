/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A log as a source. Its events are the lines that hold one of the table's
 * log_anchors, and the rows of a hexadecimal dump among the few after each.
 */
#ifndef RDMATRACE_INPUT_LOG_LOG_H
#define RDMATRACE_INPUT_LOG_LOG_H

#include "input/source.h"

/* The spec that gets the lines. Each is in event.text. */
#define LOG_SYSTEM	"log"
#define LOG_EVENT	"log_line"

enum log_slot {
	LOG_SLOT_HOST,		/* a string, if the line names its host */
	LOG_SLOT_TIMED,		/* present unless event.time means nothing */
};

struct lines;

/*
 * Reads @lines from their start. NULL, leaving them to the caller, if they are no
 * log; a log that was not @named needs a line with an anchor. Else takes over
 * @lines and their stream.
 */
struct source *log_open(struct lines *lines, const struct event_table *wanted, bool rewindable,
			bool named);

#endif
