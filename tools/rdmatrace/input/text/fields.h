/* SPDX-License-Identifier: GPL-2.0 */
/* Reads an event's fields from its text, as input/event.h describes. */
#ifndef RDMATRACE_INPUT_TEXT_FIELDS_H
#define RDMATRACE_INPUT_TEXT_FIELDS_H

#include "input/event.h"
#include "input/text/chars.h"

struct field_reader;

struct field_reader *field_reader_new(const struct event_spec *spec);
void field_reader_free(struct field_reader *reader);

/*
 * Sets the values of @event, which then point into @text or @reader. @text is
 * followed by a zero. Sets @event->lacks too.
 */
void field_reader_read(struct field_reader *reader, struct text text, struct event *event);
/* Only by the first pattern. False unless that fits, and gives what is needed. */
bool field_reader_match(struct field_reader *reader, struct text text, struct event *event);
/* As field_reader_read(), for the "name: value, ..." of plain "perf trace". False for other text. */
bool field_reader_read_plain(struct field_reader *reader, struct text text, struct event *event);

#endif
