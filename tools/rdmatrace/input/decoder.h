/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the kernel's binary records into events, by the formats in a tep_handle. */
#ifndef RDMATRACE_INPUT_DECODER_H
#define RDMATRACE_INPUT_DECODER_H

#include <string.h>

#include "input/source.h"

/* Every record starts with its type, two bytes of flags, and the pid. */
#define RECORD_HEADER_SIZE	8
#define EVENT_TYPES		(1 << 16)

struct decoder;
struct tep_event;
struct tep_handle;

/* Takes the events that @tep has now. @tep and @wanted must outlive it. */
struct decoder *decoder_new(struct tep_handle *tep, const struct event_table *wanted);
/* Takes one more, which was parsed into that @tep since. */
void decoder_add(struct decoder *decoder, struct tep_event *format);
void decoder_free(struct decoder *decoder);

/* In the byte order of its trace. @record has at least RECORD_HEADER_SIZE bytes. */
static inline u16 record_type(const void *record)
{
	u16 type;

	memcpy(&type, record, sizeof(type));
	return type;
}

/*
 * Sets the spec, pid and values of @event, which then point into @record.
 * False if the event is not wanted, or the record is too short for its fields.
 */
bool decoder_decode(const struct decoder *decoder, const void *record, size_t size,
		    struct event *event);

/* The format of a wanted record, or NULL. */
struct tep_event *decoder_format(const struct decoder *decoder, const void *record);

/* For source_ops: the record as its format prints it, and the name of a pid. */
char *decoder_describe(const struct decoder *decoder, const void *record, size_t size);
const char *decoder_process(const struct decoder *decoder, int pid);

#endif
