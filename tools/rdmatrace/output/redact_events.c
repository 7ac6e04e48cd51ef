// SPDX-License-Identifier: GPL-2.0
/*
 * What is not known to be harmless is replaced or left out. Equal values stay
 * equal, so the events still join into the same requests.
 *
 * - A string gets a stand-in, unless its field holds only the kernel's words.
 * - A key or a pointer goes through a permutation that is new for each run.
 * - A recorder's fact is rewritten word by word, by the table below.
 * - A line of a log keeps only the words without which it would mean something else.
 */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>

#include "input/log/log.h"
#include "model/recording.h"
#include "output/redact.h"
#include "output/redact_events.h"
#include "output/words.h"
#include "protocol/log/lines.h"

#define ROUNDS		8
#define LETTERS		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS		"0123456789"
#define NVME_RANGE_BYTES 12
#define LID_PREFIX	"LID "
/* A longer number in a log may be a key or an address. */
#define LOG_DIGITS_MAX	7

static const char kernel_words[] =
	"call handler module op port procedure procname progname protocol q_name reason rwbs service";
/* In a log, these say what the numbers beside them are. */
static const char log_words[] =
	"NCCL UCX WARN ERROR CQE QP DMA Read Write Recv Send err error fault hw len opcode reason "
	"seconds status synd syndrome vend vendor wqe";
static const char process_fields[] = "comm newcomm oldcomm";
static const char device_fields[] = "device dev_name devname disk domain";
static const char key_fields[] = "handle fh_hash key lkey rkey inv_rkey buf_rkey";
static const char pointer_fields[] = "addr buf context ctrl ctx msg_ctx wr_id";
/* Any other number of more than 32 bits is taken for a pointer. */
static const char large_fields[] =
	"offset sector slba fileid bytes len length total_len clone_flags flags duration_ns queued_ns "
	"result value";

/*
 * A letter for each word of a fact; the last one repeats. A dot keeps the word. The rest
 * are a host or address, a process, a user, a job, a file, any other name, and a port,
 * disk or mount.
 */
static const struct fact_shape {
	const char *names, *words;
	bool lasting;
} fact_shapes[] = {
	{ "format wall_offset_ns recorder kernel drivers probes lacks module profile rnbd_major", ".", true },
	{ "hostname peer", "h", true },
	{ "thread", "...ujp", true },
	{ "mount", "...h.f", true },
	{ "export", "hf", true },
	{ "file", "..f", true },
	{ "connection", ".o.h", true },
	{ "connections", ".", true },
	{ "device", "o.", true },
	{ "link", "o..o", true },
	{ "storage", "......hn" },
	{ "sample pressure late log_lost storage_left_out", "." },
	{ "nvme", "..h", true },
	{ "port", "o." },
	{ "counters", ".o." },
	{ "in_flight", "o" },
};

static bool is_among(const char *list, const char *word, size_t length)
{
	for (size_t each; *list; list += each + !!list[each]) {
		each = strcspn(list, " ");
		if (each == length && !memcmp(list, word, length))
			return true;
	}
	return false;
}

static bool field_is(const struct field_spec *field, const char *list)
{
	return is_among(list, field->name, strlen(field->name));
}

/* A Feistel network on the low 2 * @half bits. 0 means "none" in most fields, and stays. */
static u64 permute(u64 value, unsigned int half)
{
	u64 mask = BIT(half) - 1, left = value >> half & mask, right = value & mask;
	static u64 keys[ROUNDS];

	if (!keys[0] && getrandom(keys, sizeof(keys), 0) != sizeof(keys))
		die("cannot get random numbers: %m");
	for (int round = 0; value && round < ROUNDS; round++) {
		u64 mixed = (left ^ hash64(right ^ keys[round])) & mask;

		left = right;
		right = mixed;
	}
	return left << half | right;
}

static bool has_field(const struct event_spec *spec, const char *name)
{
	for (int i = 0; i < EVENT_FIELDS_MAX && spec->fields[i].name; i++) {
		if (!strcmp(spec->fields[i].name, name))
			return true;
	}
	return false;
}

/* A LID must stay a number, so it gets that of its stand-in. */
static const char *lid_stand_in(s64 lid)
{
	char name[32];

	snprintf(name, sizeof(name), LID_PREFIX "%lld", lid);
	return strpbrk(stand_in(SECRET_HOST, name), DIGITS);
}

static s64 redact_number(const struct event_spec *spec, const struct field_spec *field, s64 number)
{
	if (field_is(field, key_fields))
		return (s64)permute((u32)number, 16);
	if (field_is(field, "lid remote_lid") && number)
		return strtoll(lid_stand_in(number), NULL, 10);
	/* Beside a key it is a memory address, in whose top half Linux puts the xid. */
	if (field_is(field, "offset") && has_field(spec, "handle"))
		return (s64)((number & ~(u64)UINT32_MAX) | permute((u32)number, 16));
	if (field_is(field, pointer_fields) ||
	    ((number > UINT32_MAX || number < INT32_MIN) && !field_is(field, large_fields)))
		return number == -1 ? -1 : (s64)permute(number, 32);
	return number;
}

/* The joins tell 0.0.0.0 and :: from real addresses. */
static bool is_unspecified(const struct address *address)
{
	return !address->host[strspn(address->host, "0.:")];
}

static void add_address(struct phrase *out, const char *text)
{
	struct address address;

	if (!address_from_text(&address, text, strlen(text)))
		phrase_add(out, "(unset)");
	else if (is_unspecified(&address))
		phrase_add(out, "%s", text);
	else
		phrase_add(out, "%s", address_format(&address).text);
}

/* A path of RTRS is named by its ends, as in "ip:192.0.2.2@gid:fe80::1". */
static bool add_ends(struct phrase *out, const char *text)
{
	struct phrase ends = {};

	while (!strncmp(text, "ip:", 3) || !strncmp(text, "gid:", 4)) {
		const char *start = strchr(text, ':') + 1, *end = strchrnul(start, '@');

		phrase_add(&ends, "%.*s", (int)(start - text), text);
		add_address(&ends, intern(start, end - start));
		phrase_add(&ends, "%.1s", end);
		text = end + !!*end;
	}
	if (!*text)
		phrase_add(out, "%s", ends.text);
	return !*text;
}

static void add_string(struct phrase *out, const struct field_spec *field, const char *text)
{
	enum secret_kind kind = field_is(field, process_fields) ? SECRET_PROCESS :
				field_is(field, device_fields) ? SECRET_DEVICE : SECRET_NAME;

	if (field_is(field, kernel_words) || (field_is(field, "name") && !strncmp(text, "OP_", 3)))
		phrase_add(out, "%s", text);
	else if (field->type == FIELD_ADDRESS || field_is(field, "addr local_gid remote_gid"))
		add_address(out, text);
	else if (!add_ends(out, text))
		phrase_add(out, "%s", stand_in(kind, text));
}

static bool mean_the_same(const struct log_message *a, const struct log_message *b)
{
	return a->format == b->format && a->name == b->name && a->device == b->device &&
	       a->work == b->work && a->reason == b->reason && a->local.host == b->local.host &&
	       a->peer.host == b->peer.host && a->status == b->status && a->qp == b->qp &&
	       a->error == b->error;
}

static bool parse_line(const char *line, struct log_message *message)
{
	*message = (struct log_message){};
	return log_parse(line, message) || log_parse_cqe(line, message);
}

/* Unless the line's format needs that name as it is, as it may "nvme0". */
static void replace_name(struct phrase *line, const struct log_format *format, enum secret_kind kind,
			 const char *name)
{
	const char *at = line->text, *found, *replacement;
	struct log_message message;
	struct phrase changed = {};

	if (!name)
		return;
	name = intern(name, kind == SECRET_DEVICE ? strcspn(name, "/") : strlen(name));
	replacement = stand_in(kind, name);
	if (!strncmp(name, LID_PREFIX, strlen(LID_PREFIX))) {
		name += strlen(LID_PREFIX);
		replacement = lid_stand_in(strtoll(name, NULL, 10));
	}
	for (; *name && (found = strstr(at, name)); at = found + strlen(name)) {
		bool whole = (found == line->text || !isalnum((u8)found[-1])) &&
			     !isalnum((u8)found[strlen(name)]);

		phrase_add(&changed, "%.*s%s", (int)(found - at), at, whole ? replacement : name);
	}
	phrase_add(&changed, "%s", at);
	if (parse_line(changed.text, &message) && message.format == format)
		*line = changed;
}

/* A short number is, unless it is part of a name, as in "ip-10-1-2-3" or a UUID. */
static bool is_harmless(const char *line, size_t at, size_t length)
{
	const char *end = line + at + length;

	if ((at > 1 && strchr("-_", line[at - 1]) && isalnum((u8)line[at - 2])) ||
	    (*end && strchr("-_", *end) && isalnum((u8)end[1])))
		return !length;
	return (length <= LOG_DIGITS_MAX && strspn(line + at, DIGITS) == length) ||
	       is_among(log_words, line + at, length);
}

/* Leaves an "x" for each word that the meaning can do without. */
static void strike_words(struct phrase *line)
{
	struct log_message wanted, message;

	parse_line(line->text, &wanted);
	for (size_t at = 0, length; line->text[at]; at += length ?: 1) {
		struct phrase shorter = {};

		for (length = 0; isalnum((u8)line->text[at + length]) || line->text[at + length] & 0x80;)
			length++;
		if (is_harmless(line->text, at, length))
			continue;
		phrase_add(&shorter, "%.*sx%s", (int)at, line->text, line->text + at + length);
		if (parse_line(shorter.text, &message) && mean_the_same(&message, &wanted)) {
			*line = shorter;
			length = 1;
		}
	}
}

bool redact_log_line(struct phrase *out, const char *text)
{
	struct log_message message, now;
	struct phrase line = {};
	char *without_addresses;

	if (!parse_line(text, &message))
		return false;
	without_addresses = message.format ? redact_addresses(text) : xstrdup(text);
	phrase_add(&line, "%s", without_addresses);
	free(without_addresses);
	if (!parse_line(line.text, &now))
		return false;
	/* These may be names, which have no shape to know them by. */
	if (now.peer.host == message.peer.host)
		replace_name(&line, now.format, SECRET_HOST, now.peer.host);
	if (now.local.host == message.local.host)
		replace_name(&line, now.format, SECRET_HOST, now.local.host);
	if (now.name == message.name)
		replace_name(&line, now.format, SECRET_NAME, now.name);
	replace_name(&line, now.format, SECRET_DEVICE, now.device);
	strike_words(&line);
	phrase_add(out, "%s", line.text);
	return true;
}

/* The recorder writes some bytes in octal, and an event has the same name without that. */
static const char *unescaped(const char *word, size_t length)
{
	char text[FACT_LINE_BYTES], *to = text;

	for (const char *at = word; at < word + length && to < text + sizeof(text); at++) {
		*to++ = *at;
		if (*at != '\\' || word + length - at < 4)
			continue;
		to[-1] = (char)((at[1] & 3) << 6 | (at[2] & 7) << 3 | (at[3] & 7));
		at += 3;
	}
	return intern(text, to - text);
}

static void add_object(struct phrase *out, const char *word)
{
	size_t length = strcspn(word, "/,");

	if (is_among("on none others", word, length) || (length && strspn(word, DIGITS) == length))
		length = 0;
	else if (*word == '/')
		phrase_add(out, "/%s", stand_in(SECRET_PATH, word));
	else
		phrase_add(out, "%s", stand_in(strpbrk(word, ".:") ? SECRET_HOST : SECRET_DEVICE,
					       intern(word, length)));
	if (*word != '/')
		phrase_add(out, "%s", word + length);
}

static void add_fact_word(struct phrase *out, char letter, const char *word, size_t length)
{
	const char *name = unescaped(word, length);

	if (letter == '.' || !strcmp(name, "-") || !strcmp(name, "/"))
		phrase_add(out, "%.*s", (int)length, word);
	else if (letter == 'h')
		add_address(out, name);
	else if (letter == 'o')
		add_object(out, name);
	else if (letter == 'n' && *name != '/')
		phrase_add(out, "%s", stand_in(SECRET_NAME, name));
	else if (letter == 'f' || letter == 'n')
		phrase_add(out, "/%s", stand_in(SECRET_PATH, name));
	else
		phrase_add(out, "%s", stand_in(letter == 'u' ? SECRET_USER :
					       letter == 'j' ? SECRET_JOB : SECRET_PROCESS, name));
}

/* "NAME=VALUE" of a recorder's marker. Empty for any other event. */
static struct phrase fact_of(const struct event *event)
{
	const struct value *value = &event->values[event->spec->fields->slot];
	struct phrase marker = {}, fact = {};
	const char *start;

	if (strcmp(event->spec->name, "print") || !event_has(event, event->spec->fields->slot))
		return fact;
	phrase_add(&marker, "%.*s", (int)value->length, value->bytes);
	start = strstr(marker.text, RECORDING_PREFIX);
	if (start && strchr(start, '=')) {
		start += strlen(RECORDING_PREFIX);
		phrase_add(&fact, "%.*s", (int)strcspn(start, "\n"), start);
	}
	return fact;
}

static const struct fact_shape *shape_of(const char *fact)
{
	for (size_t i = 0; i < ARRAY_SIZE(fact_shapes); i++) {
		if (is_among(fact_shapes[i].names, fact, strcspn(fact, "=")))
			return &fact_shapes[i];
	}
	return NULL;
}

bool is_lasting_fact(const struct event *event)
{
	const struct fact_shape *shape = shape_of(fact_of(event).text);

	return shape && shape->lasting;
}

static bool add_fact(struct phrase *out, const char *fact)
{
	const char *value = strchrnul(fact, '=');
	const struct fact_shape *shape = shape_of(fact);

	value += !!*value;
	phrase_add(out, RECORDING_PREFIX "%.*s", (int)(value - fact), fact);
	if (!strncmp(fact, "log=", strlen("log=")))
		return redact_log_line(out, value);
	if (!strncmp(fact, "earlier_log=", strlen("earlier_log="))) {
		phrase_add(out, "%.*s ", (int)strspn(value, DIGITS), value);
		return redact_log_line(out, value + strspn(value, DIGITS " "));
	}
	if (!strncmp(fact, "trigger=", strlen("trigger="))) {
		phrase_add(out, "%.*s: redacted", (int)strspn(value, LETTERS), value);
		return true;
	}
	for (const char *letter = shape ? shape->words : NULL; letter && *value; letter += !!letter[1]) {
		size_t length = strcspn(value, " ");

		add_fact_word(out, *letter, value, length);
		phrase_add(out, "%.1s", value + length);
		value += length + !!value[length];
	}
	return shape;
}

/* Of an event that no protocol knows, only a status in capitals is of use. */
static void add_statuses(struct phrase *out, const char *text)
{
	for (size_t length; *text; text += length + !!text[length]) {
		const char *equals;

		length = strcspn(text, " ,");
		equals = memchr(text, '=', length);
		if (equals && isupper((u8)equals[1 + (equals[1] == '-')]) &&
		    (equals[1] == '-' || memmem(text, length, "status=", strlen("status=")) ||
		     memmem(text, length, "_ERR", 4) || memmem(text, length, "FATAL", 5)))
			phrase_add(out, "%s%.*s", *out->text ? " " : "", (int)length, text);
	}
}

static void set_value(struct event *event, unsigned int slot, const char *text)
{
	event->values[slot] = (struct value){ .bytes = text, .length = strlen(text) };
}

static void redact_field(struct event *event, const struct field_spec *field, struct phrase *room)
{
	struct value *value = &event->values[field->slot];
	struct address address;

	*room->text = '\0';
	if (field->type == FIELD_NUMBER) {
		value->number = redact_number(event->spec, field, value->number);
		return;
	}
	if (field->type == FIELD_BYTES) {
		/* Of an NVMe command's own words, those after the range may be tags or a key. */
		memset(room->text, 0, sizeof(room->text));
		value->length = min64(value->length, sizeof(room->text));
		if (field_is(field, "cdw10"))
			memcpy(room->text, value->bytes, min64(value->length, NVME_RANGE_BYTES));
		value->bytes = room->text;
		return;
	}
	if (!value->length)
		return;
	if (field->type != FIELD_ADDRESS || !value->is_sockaddr)
		add_string(room, field, event_string(event, field->slot));
	else if (!event_address(event, field->slot, &address))
		phrase_add(room, "(unset)");
	else if (is_unspecified(&address))
		phrase_add(room, "[%s]:%u", address.host, address.port);
	else
		phrase_add(room, "%s", address_format(&address).text);
	set_value(event, field->slot, room->text);
}

bool redact_event(struct event *event)
{
	const struct field_spec *fields = event->spec->fields;
	static struct phrase values[EVENT_FIELDS_MAX], text;
	u64 left = event->present;

	*text.text = '\0';
	if (event->source->info.is_log) {
		const char *line = event->text;

		event->text = text.text;
		event->pid = (s32)(permute(event->pid, 16) & INT32_MAX);
		set_value(event, LOG_SLOT_HOST,
			  stand_in(SECRET_HOST, event_string(event, LOG_SLOT_HOST)) ?: "");
		return redact_log_line(&text, line);
	}
	if (!strcmp(event->spec->name, "print")) {
		bool is_known = add_fact(&text, fact_of(event).text);

		set_value(event, fields->slot, is_known ? text.text : "");
		return is_known;
	}
	if (event->text) {
		add_statuses(&text, event->text);
		event->text = text.text;
	}
	for (int i = 0; i < EVENT_FIELDS_MAX && fields[i].name; i++) {
		if (left & BIT(fields[i].slot))
			redact_field(event, &fields[i], &values[i]);
		left &= ~BIT(fields[i].slot);
	}
	return true;
}
