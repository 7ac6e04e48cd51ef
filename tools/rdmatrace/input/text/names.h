/* SPDX-License-Identifier: GPL-2.0 */
/* What is known about each event name that a text has shown. */
#ifndef RDMATRACE_INPUT_TEXT_NAMES_H
#define RDMATRACE_INPUT_TEXT_NAMES_H

#include "input/source.h"
#include "input/text/fields.h"

struct event_name {
	struct event_name *next;
	int spec_index;			/* -1 if it is not wanted */
	const char *event;		/* interned, without its system; if it is wanted */
	bool has_system;
	bool after_function;		/* trace-cmd prints "print: FUNCTION: TEXT" */
	unsigned int field_count;	/* by count_fields(), on its first line */
	size_t length;
	char text[];
};

struct event_names;

struct event_names *event_names_new(const struct event_table *wanted);
void event_names_free(struct event_names *names);

/* @text is "EVENT" or "SYSTEM:EVENT", and @fields the rest of its line. Never NULL. */
const struct event_name *event_names_find(struct event_names *names, struct text text,
					  struct text fields);

struct field_reader *event_names_reader(struct event_names *names, unsigned int spec_index);

/* A rough count, to tell a line that was cut from one that only lacks its newline. */
unsigned int count_fields(struct text fields);

#endif
