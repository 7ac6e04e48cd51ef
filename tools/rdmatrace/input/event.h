/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Events, as every kind of input delivers them.
 *
 * Input knows no event by name. Its user describes the events and fields that
 * it wants in a table of event_spec, and gets each value in a slot of its own
 * choosing, whichever form and kernel the trace came from.
 */
#ifndef RDMATRACE_INPUT_EVENT_H
#define RDMATRACE_INPUT_EVENT_H

#include "lib/address.h"
#include "lib/base.h"

#define EVENT_SLOTS		64
#define EVENT_FIELDS_MAX	20
#define EVENT_PATTERNS_MAX	6

struct event;
struct source;
struct trace_origin;

enum field_type {
	FIELD_NUMBER,
	FIELD_STRING,
	FIELD_ADDRESS,		/* a sockaddr */
	FIELD_BYTES,		/* an array, zeroes and all */
};

/* How text spells a number. A table ends with a NULL name. */
struct symbol {
	const char *name;
	s64 value;
};

struct field_spec {
	const char *name;	/* in the event's format; it may be absent there */
	u8 slot;
	u8 type;
	/* Text may give these in place of a number, alone or joined by '|'. */
	const struct symbol *symbols;
};

#define NUMBER(name, slot)		{ name, slot, FIELD_NUMBER }
#define SYMBOL(name, slot, table)	{ name, slot, FIELD_NUMBER, table }
#define STRING(name, slot)		{ name, slot, FIELD_STRING }
#define ADDRESS(name, slot)		{ name, slot, FIELD_ADDRESS }
#define BYTES(name, slot)		{ name, slot, FIELD_BYTES }

/* The smallest recording profile that holds an event. */
enum event_profile {
	PROFILE_FULL,
	PROFILE_DEFAULT,
	/* In the default one only where the kernel lacks this project's events. */
	PROFILE_DEFAULT_STOCK,
};

/*
 * A @name that ends in '*' takes every event with that prefix that no other
 * spec names. @system is compared only where the input gives one, and "*" alone
 * takes nothing where it does not. Several specs may name one event.
 *
 * Text is matched against each of @patterns in turn, and the first that fits
 * to its own end is used; the line may go on. In a pattern:
 *
 *   {name}	the field: a decimal or 0x number, a symbol, or a string or
 *		address up to the pattern's next literal text (at the pattern's
 *		end, up to a space)
 *   {name:x}	a hexadecimal number without 0x
 *   {name:p}	hexadecimal if it is eight digits with a leading 0 or a letter, as
 *		"%08x" gives; else as {name}
 *   {name:*}	a string that runs to the end of the line
 *   *		anything, up to the pattern's next literal text
 *   space	any run of spaces
 *
 * Text that has no pattern or fits none is read as name=value pairs, which is
 * how this project's events print, and how perf prints what it cannot parse.
 *
 * @needs lists the fields without which the event cannot be used, with '|'
 * between those that stand in for each other: "sector dev|major". "" needs none.
 * NULL needs every field of the pattern that fits, or else a value in every
 * slot. A symbol that its table lacks gives no value.
 */
struct event_spec {
	const char *system;
	const char *name;
	/* Input does not use these two. A NULL @handle only counts the event. */
	void (*handle)(void *state, const struct event *event);
	enum event_profile profile;
	struct field_spec fields[EVENT_FIELDS_MAX];
	const char *patterns[EVENT_PATTERNS_MAX];
	const char *needs;
	/* What is unknown if it cannot be read: "whether a Send failed". May be NULL. */
	const char *tells;
};

struct value {
	union {
		s64 number;		/* sign-extended if the field is signed */
		const char *bytes;	/* not terminated */
	};
	u32 length;
	bool is_sockaddr;		/* an address as stored, not as printed */
};

/* Valid until the next one is read from the same source. */
struct event {
	const struct event_spec *spec;	/* NULL marks lost events */
	unsigned int spec_index;	/* its place in the table given to the source */
	const char *name;		/* lasts; the spec's may end in '*' */
	const char *lacks;		/* a needed field that has no value; or NULL */
	s64 time;			/* nanoseconds, or ticks: see source_info.clock */
	s32 pid;
	s32 tid;			/* in CTF, where @pid is the process; else 0 */
	s32 tgid;			/* @pid's process, where text gives it; else 0 */
	int cpu;			/* -1 when the input does not say */
	u64 present;			/* a bit for each slot that has a value */
	struct value values[EVENT_SLOTS];
	/* CTF announces a gap at its start, so there @time is ahead of the next events. */
	struct {
		s64 count;		/* or UNKNOWN */
		s64 since;		/* the gap lasts from here (or UNKNOWN) to @time */
		bool wrapped;		/* overwritten before this CPU's first event */
		bool damaged;		/* the tracer kept them, and the file lost them */
		bool blocked;		/* behind an event whose writer was killed */
	} lost;
	struct source *source;
	const struct trace_origin *origin;	/* in CTF, which of its tracers; else NULL */
	const char *text;		/* its fields as printed; NULL unless the input is text */
	/* For event_read_as(). */
	bool (*read_as)(const struct event *event, unsigned int spec_index, struct event *out);
	const void *format, *record;
	size_t record_size;

	/* Set by the session, which also moves @time to the first file's clock. */
	unsigned int host;
	unsigned int source_index;
	s64 own_time;
};

/*
 * Reads @event again, by another spec of the same name. False if the input
 * shows that spec to be of another system.
 */
static inline bool event_read_as(const struct event *event, unsigned int spec_index,
				 struct event *out)
{
	*out = *event;
	return event->read_as(event, spec_index, out);
}

static inline bool event_has(const struct event *event, unsigned int slot)
{
	return event->present & BIT(slot);
}

/* 0 when absent. Text and binary disagree on sign, so cast ids to their width. */
static inline s64 event_number(const struct event *event, unsigned int slot)
{
	return event_has(event, slot) ? event->values[slot].number : 0;
}

/* Interned; NULL when absent or empty. */
static inline const char *event_string(const struct event *event, unsigned int slot)
{
	const struct value *value = &event->values[slot];

	if (!event_has(event, slot) || !value->length)
		return NULL;
	return intern(value->bytes, value->length);
}

/* Leaves @address unknown and returns false when there is none. */
static inline bool event_address(const struct event *event, unsigned int slot,
				 struct address *address)
{
	const struct value *value = &event->values[slot];

	*address = (struct address){};
	if (!event_has(event, slot))
		return false;
	if (value->is_sockaddr)
		return address_from_sockaddr(address, value->bytes, value->length);
	return address_from_text(address, value->bytes, value->length);
}

/* The name that @symbols has for @value, or NULL. */
static inline const char *symbol_name(const struct symbol *symbols, s64 value)
{
	while (symbols->name && symbols->value != value)
		symbols++;
	return symbols->name;
}

#endif
