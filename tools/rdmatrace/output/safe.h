/* SPDX-License-Identifier: GPL-2.0 */
/* Makes text from a trace fit to print: valid UTF-8 that no terminal acts on. */
#ifndef RDMATRACE_OUTPUT_SAFE_H
#define RDMATRACE_OUTPUT_SAFE_H

#include "lib/base.h"

/* Returned by value, as in lib/units.h. Longer text is cut, and ends in "...". */
struct safe_text {
	char text[4096];
};

/* Spells out control characters and stray bytes, as in "\n" and "\x1b". NULL gives "-". */
struct safe_text escaped(const char *text);

/* The same, redacted first if that is on. For anything that may hold a name. */
struct safe_text safe(const char *text);

/* For an event's fields or a recorder's fact, in which any name can stand. Not escaped. */
struct safe_text redact_recorded(const char *text);

/* Redacted if @may_hold_names; leaves the control characters that JSON can escape. */
struct safe_text safe_for_json(const char *text, bool may_hold_names);

/* The terminal columns that the first @length bytes of safe text take. */
unsigned int text_width(const char *text, size_t length);
/* The bytes of @text that fit in @width columns: up to a space, unless that wastes half. */
size_t text_fitting(const char *text, unsigned int width);

#endif
