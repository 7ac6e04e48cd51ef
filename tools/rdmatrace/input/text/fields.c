// SPDX-License-Identifier: GPL-2.0
/*
 * Finds an event's fields in its text. event.h has the language of the patterns.
 *
 * A pattern is compiled to steps, each some literal text and then a value. A number
 * is read where it stands. A string or a '*' runs to the next step's literal, and if
 * the rest then fails, on to the next place where that literal stands.
 *
 * Example: "*xid={xid} *status={status}" has the steps ("", any), ("xid=", number),
 * (" ", any) and ("status=", number). In "task:1@2 xid=0x2a seqno=0 status=-5" the two
 * wildcards pass over "task:1@2 " and "seqno=0 ".
 *
 * Text that fits no pattern is read as name=value pairs, and that of plain
 * "perf trace" as "name: value, name: value".
 */
#include <stdlib.h>

#include "input/needs.h"
#include "input/text/fields.h"

#define RAW_MARK	"[FAILED TO PARSE]"
#define ARRAY_BYTES_MAX	256
/* How often one line may send a wildcard on to a later place. */
#define RETRIES_MAX	64

enum step_kind {
	STEP_END,
	STEP_NUMBER,
	STEP_HEX,
	STEP_PADDED,
	STEP_TEXT,	/* up to the next step's literal */
	STEP_WORD,
	STEP_REST,
};

/* Some literal text, and then a value. */
struct step {
	struct text literal;
	enum step_kind kind;
	const struct field_spec *field;		/* NULL if the value is not kept */
};

struct field_reader {
	const struct event_spec *spec;
	struct step *patterns[EVENT_PATTERNS_MAX];
	struct needs pattern_needs[EVENT_PATTERNS_MAX];
	struct needs needs;
	unsigned int retries;
	size_t array_used;
	u8 array_bytes[ARRAY_BYTES_MAX];
};

/* Compiles the "{...}" or "*" at @at, and returns what follows it. */
static const char *compile_value(const struct event_spec *spec, const char *at, struct step *step)
{
	const char *name_end;

	step->kind = STEP_TEXT;
	if (*at++ == '*') {
		step->kind = *at ? STEP_TEXT : STEP_REST;
		return at;
	}
	name_end = at + strcspn(at, ":}");
	step->field = spec_field(spec, at, name_end - at);
	at = strchr(name_end, '}');
	if (!at++)
		die("a pattern of %s has an open brace", spec->name);
	if (!strncmp(name_end, ":*", 2))
		step->kind = STEP_REST;
	else if (!strncmp(name_end, ":x", 2))
		step->kind = STEP_HEX;
	else if (!strncmp(name_end, ":p", 2))
		step->kind = STEP_PADDED;
	else if (step->field && step->field->type == FIELD_NUMBER)
		step->kind = STEP_NUMBER;
	else if (!*at || *at == '{' || *at == '*')
		step->kind = STEP_WORD;
	return at;
}

static struct step *compile(const struct event_spec *spec, const char *at)
{
	struct step *steps = NULL;

	for (size_t count = 0;; count++) {
		steps = xreallocarray(steps, count + 1, sizeof(*steps));
		steps[count] = (struct step){ .literal = { at, at + strcspn(at, "{*") } };
		at = steps[count].literal.end;
		if (!*at)
			return steps;
		at = compile_value(spec, at, &steps[count]);
	}
}

static u64 pattern_slots(const struct step *step)
{
	u64 slots = 0;

	for (; step->kind != STEP_END; step++)
		if (step->field)
			slots |= BIT(step->field->slot);
	return slots;
}

struct field_reader *field_reader_new(const struct event_spec *spec)
{
	struct field_reader *reader = xzalloc(sizeof(*reader));

	reader->spec = spec;
	for (int i = 0; i < EVENT_PATTERNS_MAX && spec->patterns[i]; i++)
		reader->patterns[i] = compile(spec, spec->patterns[i]);
	if (!spec->patterns[0] && !strcmp(spec->name, "print"))
		reader->patterns[0] = compile(spec, "{buf:*}");
	needs_init(&reader->needs, spec);
	for (int i = 0; i < EVENT_PATTERNS_MAX && reader->patterns[i]; i++) {
		reader->pattern_needs[i] = reader->needs;
		if (!spec->needs)
			reader->pattern_needs[i].slots = pattern_slots(reader->patterns[i]);
	}
	return reader;
}

void field_reader_free(struct field_reader *reader)
{
	if (!reader)
		return;
	for (int i = 0; i < EVENT_PATTERNS_MAX; i++)
		free(reader->patterns[i]);
	free(reader);
}

static inline void set_number(struct event *event, const struct field_spec *field, s64 number)
{
	event->values[field->slot].number = number;
	event->present |= BIT(field->slot);
}

static void set_bytes(struct event *event, const struct field_spec *field, const char *start,
		      const char *end)
{
	if (!field || field->type == FIELD_NUMBER)
		return;
	event->values[field->slot] = (struct value){ .bytes = start, .length = end - start };
	event->present |= BIT(field->slot);
}

/* The readers of numbers return NULL if there is none. */
static inline const char *read_hex(const char *at, u64 *number)
{
	const char *start;
	u64 sum = 0;

	if (at[0] == '0' && at[1] == 'x')
		at += 2;
	for (start = at; hex_value(*at) < 16; at++)
		sum = sum << 4 | hex_value(*at);
	*number = sum;
	return at == start ? NULL : at;
}

static inline const char *read_number(const char *at, u64 *number)
{
	bool negative = *at == '-';

	at += negative;
	if (!is_digit(*at))
		return NULL;
	at = at[0] == '0' && at[1] == 'x' ? read_hex(at, number) : read_decimal(at, number);
	if (negative && at)
		*number = -*number;
	return at;
}

/* Nothing pads a decimal, so eight digits with a leading 0 or a letter are from "%08x". */
static inline bool is_padded_hex(const char *at)
{
	bool is_hex = *at == '0';

	for (int i = 0; i < 8; i++) {
		if (hex_value(at[i]) >= 16)
			return false;
		is_hex |= !is_digit(at[i]);
	}
	return is_hex && !is_word(at[8]);
}

/* The longest that fits, as a name may hold spaces. */
static const char *read_symbol(const char *at, const struct symbol *symbols, u64 *number)
{
	const char *end = NULL;

	for (; symbols->name; symbols++) {
		const char *name = symbols->name, *text = at;

		for (; *name && *name == *text; text++)
			name++;
		if (!*name && !is_word(*text) && (!end || text > end)) {
			*number = symbols->value;
			end = text;
		}
	}
	return end;
}

/* A name that the table lacks adds no flag; alone, it leaves the field absent. */
static const char *read_symbols(const char *at, const struct field_spec *field,
				struct event *event)
{
	bool is_known = *at == ' ' || !*at;
	u64 sum = 0, part = 0;

	for (;; at++, is_known = true) {
		const char *end = read_symbol(at, field->symbols, &part);

		if (!end)
			end = read_number(at, &part);
		if (!end && *at == '-') {
			end = read_symbol(++at, field->symbols, &part);
			part = end && (s64)part > 0 ? -part : part;
		}
		if (end) {
			sum |= part;
			is_known = true;
		}
		at = end ? end : skip_word(at);
		if (*at != '|')
			break;
	}
	if (is_known)
		set_number(event, field, sum);
	return at;
}

static inline const char *match_literal(struct text literal, const char *at)
{
	for (const char *want = literal.start; want < literal.end; want++) {
		if (*want != ' ') {
			if (*at++ != *want)
				return NULL;
		} else if (*at == ' ') {
			at = skip_spaces(at);
		} else if (*at && (want == literal.start || want[-1] != ' ')) {
			/* Spaces at the end of a line are often lost, so none need be there. */
			return NULL;
		}
	}
	return at;
}

static bool starts_with_literal(struct text literal, const char *at)
{
	return !text_length(literal) || match_literal(literal, at);
}

static bool match(struct field_reader *reader, const struct step *step, struct text text,
		  struct event *event);

/* Tries each place at which the next step's literal stands. */
static bool match_text(struct field_reader *reader, const struct step *step, struct text text,
		       struct event *event)
{
	const struct text literal = step[1].literal;
	const u64 present = event->present;

	for (const char *at = text.start; at && at <= text.end; at++) {
		if (text_length(literal))
			at = strchrnul(at, *literal.start);
		if (!starts_with_literal(literal, at))
			continue;
		if (match(reader, step + 1, (struct text){ at, text.end }, event)) {
			set_bytes(event, step->field, text.start, at);
			return true;
		}
		event->present = present;
		if (++reader->retries > RETRIES_MAX)
			break;
	}
	return false;
}

static bool match(struct field_reader *reader, const struct step *step, struct text text,
		  struct event *event)
{
	for (const char *at = text.start; at; step++) {
		const char *start = match_literal(step->literal, at);
		u64 number;

		if (!start)
			return false;
		switch (step->kind) {
		case STEP_END:
			return true;
		case STEP_TEXT:
			return match_text(reader, step, (struct text){ start, text.end }, event);
		case STEP_WORD:
		case STEP_REST:
			at = step->kind == STEP_WORD ? strchrnul(start, ' ') : text.end;
			set_bytes(event, step->field, start, at);
			break;
		case STEP_NUMBER:
		case STEP_HEX:
		case STEP_PADDED:
			if (step->kind == STEP_NUMBER && step->field->symbols) {
				at = read_symbols(start, step->field, event);
				break;
			}
			if (step->kind == STEP_HEX ||
			    (step->kind == STEP_PADDED && is_padded_hex(start)))
				at = read_hex(start, &number);
			else
				at = read_number(start, &number);
			if (at && step->field && step->field->type == FIELD_NUMBER)
				set_number(event, step->field, number);
			break;
		}
	}
	return false;
}

/* "ARRAY[02, 00]" from libtraceevent, or "{0x02,0x00}" or "02,00" from the kernel. */
static const char *read_array(struct field_reader *reader, const struct field_spec *field,
			      const char *at, struct event *event)
{
	char *bytes = (char *)reader->array_bytes + reader->array_used;
	size_t length = 0;
	const char *end;
	u64 byte;

	while ((end = read_hex(at, &byte))) {
		if (reader->array_used + length < ARRAY_BYTES_MAX)
			bytes[length++] = byte;
		at = end;
		if (*at != ',')
			break;
		at = skip_spaces(at + 1);
	}
	reader->array_used += length;
	set_bytes(event, field, bytes,
		  bytes + (field->type == FIELD_STRING ? strnlen(bytes, length) : length));
	event->values[field->slot].is_sockaddr = field->type == FIELD_ADDRESS;
	return at;
}

static const char *read_pair_number(const struct field_spec *field, const char *at,
				    struct event *event)
{
	const char *end;
	u64 number, decimal;

	/* "trace-cmd report -R" keeps a field's "%08x". */
	if (field->symbols && !is_padded_hex(at))
		return read_symbols(at, field, event);
	end = is_padded_hex(at) ? read_hex(at, &number) : read_number(at, &number);
	if (!end)
		return at;
	/* The kernel's "fields" option prints "0xfffffffb (-5)". */
	if (!strncmp(end, " (-", 3) && read_number(end + 2, &decimal) &&
	    (u32)decimal == (u32)number)
		number = decimal;
	set_number(event, field, number);
	return end;
}

static bool is_name_char(char c)
{
	return is_word(c) || c == '.' || c == '-';
}

/* A string may hold spaces, so it runs to the next name. */
static const char *string_end(const char *at)
{
	for (at = strchrnul(at, ' '); *at; at = strchrnul(at, ' ')) {
		const char *name = skip_spaces(at), *end = name;

		while (is_name_char(*end))
			end++;
		if (end > name && *end == '=')
			break;
		at = end;
	}
	return at;
}

static const char *read_pair(struct field_reader *reader, const struct field_spec *field,
			     const char *at, struct event *event)
{
	const char *end;

	if (field->type == FIELD_NUMBER)
		return read_pair_number(field, at, event);
	if (!strncmp(at, "ARRAY[", 6))
		return read_array(reader, field, at + 6, event);
	if (!strncmp(at, "{0x", 3))
		return read_array(reader, field, at + 1, event);
	if (field->type != FIELD_STRING && hex_value(at[0]) < 16 && at[1] && at[2] == ',')
		return read_array(reader, field, at, event);
	end = field->type == FIELD_STRING ? string_end(at) : strchrnul(at, ' ');
	/* A probe event quotes its strings, and prints "(fault)" for one that it could not read. */
	if (field->type == FIELD_STRING && !strcmp(reader->spec->system ?: "", "rdmatrace")) {
		const char *quote = *at == '"' ? strchr(at + 1, '"') : NULL;

		at += !!quote;
		set_bytes(event, field, at, *at == '(' ? at : quote ?: end);
		return quote ?: end;
	}
	set_bytes(event, field, at, end);
	return end;
}

static void read_pairs(struct field_reader *reader, struct text text, struct event *event)
{
	const char *at = text.start, *equals;

	reader->array_used = 0;
	while ((equals = memchr(at, '=', text.end - at))) {
		struct text name = { equals, equals };
		const struct field_spec *field;

		while (name.start > at && is_name_char(name.start[-1]))
			name.start--;
		field = spec_field(reader->spec, name.start, text_length(name));
		at = equals + 1;
		if (field && !event_has(event, field->slot))
			at = read_pair(reader, field, at, event);
	}
}

bool field_reader_match(struct field_reader *reader, struct text text, struct event *event)
{
	event->present = 0;
	reader->retries = 0;
	return match(reader, reader->patterns[0], text, event) &&
	       !needs_unmet(&reader->pattern_needs[0], event->present);
}

/* The end of a value of plain "perf trace", or NULL if this is other text. */
static const char *plain_value_end(const char *at)
{
	const char *end = *at == '"' ? strchr(at + 1, '"') : at;

	for (; end && *end; end++) {
		if (end[0] == ',' && end[1] == ' ' && *skip_word(end + 2) == ':')
			break;
		if (*end == '=' || (end[0] == ':' && end[1] == ' '))
			return NULL;
	}
	return end;
}

static void read_plain_value(const struct field_spec *field, struct text value, struct event *event)
{
	s64 *number = &event->values[field->slot].number;

	if (field->type == FIELD_NUMBER) {
		if (field->symbols)
			read_symbols(value.start, field, event);
		else
			read_pair_number(field, value.start, event);
		/* perf takes no heed of signs. */
		if (*number <= UINT32_MAX && *number > UINT32_MAX - 4096LL)
			*number = (s32)*number;
	} else if (*value.start == '"') {
		set_bytes(event, field, value.start + 1, strchr(value.start + 1, '"'));
	} else {
		/* For an array, perf prints where it has it in its own memory. */
		set_bytes(event, field, value.start, value.start);
	}
}

bool field_reader_read_plain(struct field_reader *reader, struct text text, struct event *event)
{
	u64 named = 0;

	event->present = 0;
	for (const char *at = text.start; at < text.end;) {
		const char *colon = skip_word(at), *end;
		const struct field_spec *field = spec_field(reader->spec, at, colon - at);

		end = colon[0] == ':' && colon[1] == ' ' ? plain_value_end(colon + 2) : NULL;
		if (!end)
			return false;
		if (field) {
			named |= BIT(field->slot);
			read_plain_value(field, (struct text){ colon + 2, end }, event);
		}
		at = *end ? end + 2 : end;
	}
	/* It leaves out every field that is 0. */
	while ((event->lacks = needs_unmet(&reader->needs, event->present))) {
		const struct field_spec *field = spec_field(reader->spec, event->lacks,
							    strlen(event->lacks));

		if (named & BIT(field->slot))
			break;
		event->values[field->slot] = (struct value){};
		if (field->type != FIELD_NUMBER)
			event->values[field->slot].bytes = "";
		event->present |= BIT(field->slot);
	}
	return true;
}

void field_reader_read(struct field_reader *reader, struct text text, struct event *event)
{
	const char *lacks = NULL;
	bool raw = text_starts(text, RAW_MARK);

	for (int i = 0; i < EVENT_PATTERNS_MAX && reader->patterns[i] && !raw; i++) {
		event->present = 0;
		reader->retries = 0;
		if (!match(reader, reader->patterns[i], text, event))
			continue;
		lacks = needs_unmet(&reader->pattern_needs[i], event->present);
		event->lacks = lacks;
		if (!lacks)
			return;
	}
	event->present = 0;
	read_pairs(reader, text, event);
	event->lacks = needs_unmet(&reader->needs, event->present);
	if (event->lacks && lacks)
		event->lacks = lacks;
}
