// SPDX-License-Identifier: GPL-2.0
#include <byteswap.h>
#include <event-parse.h>
#include <stdlib.h>
#include <string.h>

#include "input/decoder.h"
#include "input/needs.h"
#include "input/reader.h"
#include "lib/hash.h"

#define PID_OFFSET	4

enum layout {
	LAYOUT_ARRAY,
	LAYOUT_TAIL,		/* an array that runs to the end of the record */
	LAYOUT_DATA_LOC,	/* a length, and an offset from the record's start */
	LAYOUT_REL_LOC,		/* the same, from the end of this field */
};

/*
 * Where a wanted number is in a record. Numbers of every size are read alike, with no branch to
 * mispredict: load the 8 bytes that end with it, shift out the bits on either side, and mask
 * off the sign if it has none.
 */
struct number_binding {
	u64 mask;
	u16 window;
	u8 bits_above;
	u8 bits_spare;		/* 64, less its own */
	u8 slot;
};

/* Where any other wanted field is. */
struct binding {
	u16 offset;
	u16 size;
	u8 slot;
	u8 layout;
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
	unsigned int number_count, count;
	size_t least_size;
	u64 present;
	struct number_binding numbers[EVENT_FIELDS_MAX];
	struct binding bindings[EVENT_FIELDS_MAX];
};

struct decoder {
	struct tep_handle *tep;
	bool swap;
	const struct event_table *wanted;
	unsigned int id_count;
	struct plan **plans;		/* by the format's id */
};

static inline u32 load_word(const u8 *bytes, bool swap)
{
	u32 word;

	memcpy(&word, bytes, sizeof(word));
	return swap ? bswap_32(word) : word;
}

static inline s64 load_number(const struct number_binding *binding, const u8 *record, bool swap)
{
	u64 window;

	memcpy(&window, record + binding->window, sizeof(window));
	window = (swap ? bswap_64(window) : window) << binding->bits_above;
	return (s64)((u64)((s64)window >> binding->bits_spare) & binding->mask);
}

static bool is_relative(const struct tep_format_field *field)
{
	/* libtraceevent has a flag for this only since 1.5. */
	return !strncmp(field->type, "__rel_loc", strlen("__rel_loc"));
}

static bool is_elsewhere(const struct tep_format_field *field)
{
	return is_relative(field) || field->flags & TEP_FIELD_IS_DYNAMIC;
}

static bool bind_number(struct plan *plan, const struct tep_format_field *field, u8 slot)
{
	const int size = field->size, end = field->offset + size;
	/* Even the shortest record has 8 bytes. */
	const int window = end < 8 ? 0 : end - 8;
	bool big_endian = plan->swap != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);

	if (is_elsewhere(field) || (size != 1 && size != 2 && size != 4 && size != 8))
		return false;
	plan->numbers[plan->number_count++] = (struct number_binding){
		.mask = field->flags & TEP_FIELD_IS_SIGNED ? UINT64_MAX : UINT64_MAX >> (64 - 8 * size),
		.window = window,
		.bits_above = 8 * (big_endian ? field->offset - window : window + 8 - end),
		.bits_spare = 64 - 8 * size,
		.slot = slot,
	};
	return true;
}

static bool bind_bytes(struct plan *plan, const struct tep_format_field *field,
		       const struct field_spec *spec)
{
	struct binding binding = { field->offset, field->size, spec->slot };

	if (is_elsewhere(field)) {
		binding.layout = is_relative(field) ? LAYOUT_REL_LOC : LAYOUT_DATA_LOC;
		if (field->size != 4)
			return false;
	} else {
		binding.layout = field->size ? LAYOUT_ARRAY : LAYOUT_TAIL;
		if (field->size && !(field->flags & TEP_FIELD_IS_ARRAY) && spec->type != FIELD_ADDRESS)
			return false;
	}
	/* The same field is a printed address in one kernel, and a sockaddr in the next. */
	binding.is_sockaddr = spec->type == FIELD_ADDRESS &&
			      (!strstr(field->type, "char") || strstr(field->type, "unsigned"));
	binding.is_bytes = binding.is_sockaddr || spec->type == FIELD_BYTES;
	plan->bindings[plan->count++] = binding;
	return true;
}

static void bind_field(struct plan *plan, const struct field_spec *spec)
{
	struct tep_format_field *field = tep_find_field(plan->format, spec->name);

	if (!field || (u32)field->offset > UINT16_MAX || (u32)field->size > UINT16_MAX ||
	    !(spec->type == FIELD_NUMBER ? bind_number(plan, field, spec->slot) :
					   bind_bytes(plan, field, spec)))
		return;
	plan->least_size = max64(plan->least_size, field->offset + field->size);
	plan->present |= BIT(spec->slot);
}

static struct plan *new_plan(const struct event_table *wanted, unsigned int index,
			     struct tep_event *format, bool swap)
{
	struct plan *plan = xzalloc(sizeof(*plan));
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
	return plan;
}

void decoder_add(struct decoder *decoder, struct tep_event *format)
{
	int index = event_table_find(decoder->wanted, format->system, format->name);
	unsigned int id = format->id;

	if (index < 0 || id >= EVENT_TYPES)
		return;
	if (id >= decoder->id_count)
		decoder->plans = xreallocarray(decoder->plans, id + 1, sizeof(void *));
	while (id >= decoder->id_count)
		decoder->plans[decoder->id_count++] = NULL;
	/* Of two formats with one id, the first holds. */
	for (struct plan **plan = &decoder->plans[id]; !*plan && index >= 0; plan = &(*plan)->next) {
		*plan = new_plan(decoder->wanted, index, format, decoder->swap);
		index = event_table_next(decoder->wanted, index);
	}
}

struct decoder *decoder_new(struct tep_handle *tep, const struct event_table *wanted)
{
	struct decoder *decoder = xzalloc(sizeof(*decoder));

	decoder->tep = tep;
	decoder->wanted = wanted;
	decoder->swap = tep_is_file_bigendian(tep) != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	for (int i = 0; i < tep_get_events_count(tep); i++)
		decoder_add(decoder, tep_get_event(tep, i));
	return decoder;
}

void decoder_free(struct decoder *decoder)
{
	struct plan *plan, *next;

	if (!decoder)
		return;
	for (unsigned int i = 0; i < decoder->id_count; i++)
		LL_FOREACH_SAFE(decoder->plans[i], plan, next)
			free(plan);
	free(decoder->plans);
	free(decoder);
}

static const struct plan *find_plan(const struct decoder *decoder, const void *record)
{
	u16 id = decoder->swap ? bswap_16(record_type(record)) : record_type(record);

	return id < decoder->id_count ? decoder->plans[id] : NULL;
}

static bool decode_bytes(const struct binding *binding, const u8 *record, size_t size, bool swap,
			 struct value *value)
{
	size_t offset = binding->offset, length = binding->size;

	if (binding->layout == LAYOUT_TAIL) {
		length = size - offset;
	} else if (binding->layout != LAYOUT_ARRAY) {
		u32 location = load_word(record + offset, swap);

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

/* Out of line, since most events have only numbers, and then need few registers. */
static __attribute__((noinline)) bool decode_all_bytes(const struct plan *plan, const u8 *bytes,
						       size_t size, struct event *event)
{
	for (const struct binding *each = plan->bindings; each < plan->bindings + plan->count; each++)
		if (!decode_bytes(each, bytes, size, plan->swap, &event->values[each->slot]))
			return false;
	return true;
}

static inline bool decode_fields(const struct plan *plan, const u8 *bytes, size_t size,
				 struct event *event)
{
	const struct number_binding *number = plan->numbers;
	const struct number_binding *numbers_end = number + plan->number_count;
	const bool swap = plan->swap;

	if (size < plan->least_size)
		return false;
	event->spec = plan->spec;
	event->spec_index = plan->spec_index;
	event->present = plan->present;
	event->lacks = plan->lacks;
	for (; number < numbers_end; number++)
		event->values[number->slot].number = load_number(number, bytes, swap);
	return !plan->count || decode_all_bytes(plan, bytes, size, event);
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
	event->pid = (s32)load_word((const u8 *)record + PID_OFFSET, plan->swap);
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
