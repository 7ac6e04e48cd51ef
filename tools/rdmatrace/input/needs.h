/* SPDX-License-Identifier: GPL-2.0 */
/* event_spec.needs, in a form that is quick to check. */
#ifndef RDMATRACE_INPUT_NEEDS_H
#define RDMATRACE_INPUT_NEEDS_H

#include "input/event.h"

struct needs {
	const struct event_spec *spec;
	u64 slots;			/* each of these needs a value */
	u64 choices[EVENT_FIELDS_MAX];	/* and one slot of each of these, up to a 0 */
};

void needs_init(struct needs *needs, const struct event_spec *spec);

/* The name of a needed field that is not among the slots @present, or NULL. */
const char *needs_unmet(const struct needs *needs, u64 present);

/* The field of @spec that has this name, or NULL. */
const struct field_spec *spec_field(const struct event_spec *spec, const char *name, size_t length);

#endif
