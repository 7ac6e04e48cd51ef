// SPDX-License-Identifier: GPL-2.0
#include <byteswap.h>
#include <event-parse.h>
#include <stdlib.h>
#include <string.h>

#include "input/decoder.h"
#include "input/needs.h"
#include "input/reader.h"

#define EVENT_TYPES	(1 << 16)
#define PID_OFFSET	4

enum layout {
	LAYOUT_NUMBER,
	LAYOUT_ARRAY,
	LAYOUT_TAIL,		/* an array that runs to the end of the record */
	LAYOUT_DATA_LOC,	/* a length, and an offset from the record's start */
	LAYOUT_REL_LOC,		/* the same, from the end of this field */
};

/* Where one wanted field is in a record. */
struct binding {
	u16 offset;
	u16 size;
	u8 slot;
	u8 layout;
	bool is_signed;
	bool is_sockaddr;
	bool is_bytes;
};

/* How to read one format by one spec. */
struct plan {
	struct plan *next;	/* for another spec of the same event */
	struct tep_event *format;
	const char *name;
	const char *lacks;
	bool swap;
	const struct event_spec *spec;
	unsigned int spec_index;
	unsigned int count;
	size_t least_size;
	u64 present;
	struct binding bindings[EVENT_FIELDS_MAX];
};

struct decoder {
	struct tep_handle *tep;
	bool swap;
	unsigned int plan_count;
	struct plan *plans;
	u16 plan_of[EVENT_TYPES];	/* counted from 1 */
};

static inline s64 load(const u8 *bytes, unsigned int size, bool is_signed, bool swap)
{
	u16 half;
	u32 word;
	u64 wide;

	switch (size) {
	case 4:
		memcpy(&word, bytes, sizeof(word));
		word = swap ? bswap_32(word) : word;
		return is_signed ? (s64)(s32)word : (s64)word;
	case 8:
		memcpy(&wide, bytes, sizeof(wide));
		return swap ? bswap_64(wide) : wide;
	case 2:
		memcpy(&half, bytes, sizeof(half));
		half = swap ? bswap_16(half) : half;
		return is_signed ? (s64)(int16_t)half : (s64)half;
	default:
		return is_signed ? (s64)(int8_t)*bytes : (s64)*bytes;
	}
}

static bool choose_layout(struct binding *binding, const struct tep_format_field *field,
			  enum field_type type)
{
	/* libtraceevent has a flag for this only since 1.5. */
	bool is_relative = !strncmp(field->type, "__rel_loc", strlen("__rel_loc"));

	if (is_relative || field->flags & TEP_FIELD_IS_DYNAMIC) {
		binding->layout = is_relative ? LAYOUT_REL_LOC : LAYOUT_DATA_LOC;
		return type != FIELD_NUMBER && field->size == 4;
	}
	if (type == FIELD_NUMBER) {
		binding->layout = LAYOUT_NUMBER;
		return field->size == 1 || field->size == 2 || field->size == 4 || field->size == 8;
	}
	binding->layout = field->size ? LAYOUT_ARRAY : LAYOUT_TAIL;
	return field->flags & TEP_FIELD_IS_ARRAY || !field->size || type == FIELD_ADDRESS;
}

static void bind_field(struct plan *plan, const struct field_spec *spec)
{
	struct tep_format_field *field = tep_find_field(plan->format, spec->name);
	struct binding *binding = &plan->bindings[plan->count];

	if (!field || (u32)field->offset > UINT16_MAX || (u32)field->size > UINT16_MAX ||
	    !choose_layout(binding, field, spec->type))
		return;
	binding->offset = field->offset;
	binding->size = field->size;
	binding->slot = spec->slot;
	binding->is_signed = field->flags & TEP_FIELD_IS_SIGNED;
	/* The same field is a printed address in one kernel, and a sockaddr in the next. */
	binding->is_sockaddr = spec->type == FIELD_ADDRESS &&
			       (!strstr(field->type, "char") || strstr(field->type, "unsigned"));
	binding->is_bytes = binding->is_sockaddr || spec->type == FIELD_BYTES;
	plan->least_size = max64(plan->least_size, field->offset + field->size);
	plan->present |= BIT(spec->slot);
	plan->count++;
}

static void make_plan(struct plan *plan, const struct event_table *wanted, unsigned int index,
		      struct tep_event *format, bool swap)
{
	struct needs needs;

	plan->format = format;
	plan->name = intern_string(format->name);
	plan->swap = swap;
	plan->spec = wanted->specs[index];
	plan->spec_index = index;
	for (int i = 0; i < EVENT_FIELDS_MAX && plan->spec->fields[i].name; i++)
		bind_field(plan, &plan->spec->fields[i]);
	needs_init(&needs, plan->spec);
	plan->lacks = needs_unmet(&needs, plan->present);
}

struct decoder *decoder_new(struct tep_handle *tep, const struct event_table *wanted)
{
	struct decoder *decoder = xzalloc(sizeof(*decoder));
	int count = min64(tep_get_events_count(tep), UINT16_MAX);

	decoder->tep = tep;
	decoder->swap = tep_is_file_bigendian(tep) != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	decoder->plans = xzalloc(count * sizeof(*decoder->plans));
	for (int i = 0; i < count; i++) {
		struct tep_event *format = tep_get_event(tep, i);
		int index = event_table_find(wanted, format->system, format->name);
		struct plan *plan = &decoder->plans[decoder->plan_count];

		if (index < 0 || (u32)format->id >= EVENT_TYPES)
			continue;
		make_plan(plan, wanted, index, format, decoder->swap);
		while ((index = event_table_next(wanted, index)) >= 0) {
			plan->next = xzalloc(sizeof(*plan));
			plan = plan->next;
			make_plan(plan, wanted, index, format, decoder->swap);
		}
		decoder->plan_of[format->id] = ++decoder->plan_count;
	}
	return decoder;
}

void decoder_free(struct decoder *decoder)
{
	if (!decoder)
		return;
	for (unsigned int i = 0; i < decoder->plan_count; i++) {
		for (struct plan *plan = decoder->plans[i].next, *next; plan; plan = next) {
			next = plan->next;
			free(plan);
		}
	}
	free(decoder->plans);
	free(decoder);
}

static const struct plan *find_plan(const struct decoder *decoder, const void *record)
{
	unsigned int number = decoder->plan_of[load(record, 2, false, decoder->swap)];

	return number ? &decoder->plans[number - 1] : NULL;
}

bool decoder_wants(const struct decoder *decoder, const void *record)
{
	return decoder->plan_of[load(record, 2, false, decoder->swap)];
}

static bool decode_bytes(const struct binding *binding, const u8 *record, size_t size, bool swap,
			 struct value *value)
{
	size_t offset = binding->offset, length = binding->size;

	if (binding->layout == LAYOUT_TAIL) {
		length = size - offset;
	} else if (binding->layout != LAYOUT_ARRAY) {
		u32 location = load(record + offset, 4, false, swap);

		offset = (location & 0xffff) + (binding->layout == LAYOUT_REL_LOC ? offset + 4 : 0);
		length = location >> 16;
		if (offset + length > size)
			return false;
	}
	value->bytes = (const char *)record + offset;
	value->is_sockaddr = binding->is_sockaddr;
	if (!binding->is_bytes)
		length = strnlen(value->bytes, length);
	/* The kernel ends each trace_marker line with a newline. */
	if (binding->layout == LAYOUT_TAIL && length && value->bytes[length - 1] == '\n')
		length--;
	value->length = length;
	return true;
}

static inline bool decode_fields(const struct plan *plan, const u8 *bytes, size_t size,
				 struct event *event)
{
	const bool swap = plan->swap;

	if (size < plan->least_size)
		return false;
	event->spec = plan->spec;
	event->spec_index = plan->spec_index;
	event->present = plan->present;
	event->lacks = plan->lacks;
	for (unsigned int i = 0; i < plan->count; i++) {
		const struct binding *binding = &plan->bindings[i];
		struct value *value = &event->values[binding->slot];

		if (binding->layout == LAYOUT_NUMBER)
			value->number = load(bytes + binding->offset, binding->size,
					     binding->is_signed, swap);
		else if (!decode_bytes(binding, bytes, size, swap, value))
			return false;
	}
	return true;
}

static bool decode_as(const struct event *event, unsigned int spec_index, struct event *out)
{
	const struct plan *plan = event->format;

	while (plan && plan->spec_index != spec_index)
		plan = plan->next;
	return plan && decode_fields(plan, event->record, event->record_size, out);
}

bool decoder_decode(const struct decoder *decoder, const void *record, size_t size,
		    struct event *event)
{
	const struct plan *plan = size < RECORD_HEADER_SIZE ? NULL : find_plan(decoder, record);

	if (!plan)
		return false;
	event->name = plan->name;
	event->pid = load((const u8 *)record + PID_OFFSET, 4, true, plan->swap);
	event->read_as = decode_as;
	event->format = plan;
	event->record = record;
	event->record_size = size;
	return decode_fields(plan, record, size, event);
}

struct tep_event *decoder_format(const struct decoder *decoder, const void *record)
{
	const struct plan *plan = find_plan(decoder, record);

	return plan ? plan->format : NULL;
}

char *decoder_describe(const struct decoder *decoder, const void *record, size_t size)
{
	struct tep_record wrapped = { .data = (void *)record, .size = size };
	struct trace_seq line;
	char *text;

	trace_seq_init(&line);
	tep_print_event(decoder->tep, &line, &wrapped, "%s", TEP_PRINT_INFO);
	while (line.len && line.buffer[line.len - 1] == '\n')
		line.len--;
	text = xasprintf("%.*s", (int)line.len, line.buffer);
	trace_seq_destroy(&line);
	return text;
}

const char *decoder_process(const struct decoder *decoder, int pid)
{
	const char *name = tep_data_comm_from_pid(decoder->tep, pid);

	return name && strcmp(name, "<...>") && strcmp(name, "<not enough memory for cmdlines!>") ?
	       intern_string(name) : NULL;
}
