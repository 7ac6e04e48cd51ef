/* SPDX-License-Identifier: GPL-2.0 */
/* Redaction of a recording itself, with the stand-ins that the other outputs use. */
#ifndef RDMATRACE_OUTPUT_REDACT_EVENTS_H
#define RDMATRACE_OUTPUT_REDACT_EVENTS_H

#include "input/event.h"

struct phrase;

/* For transcriber.edit. Redaction must be on. */
bool redact_event(struct event *event);

/* Whether @event is a recorder's fact that holds at any time, as a host's name does. */
bool is_lasting_fact(const struct event *event);

/* Adds the redacted form of a log's line to @out. False if the line says nothing that is known. */
bool redact_log_line(struct phrase *out, const char *text);

#endif
