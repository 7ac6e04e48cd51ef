// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>

#include "input/log/anchors.h"
#include "input/text/fields.h"
#include "lib/hash.h"
#include "protocol/log/lines.h"
#include "protocol/log/log.h"

/* Formats that begin alike must share an anchor, as only one is found at each place. */
#define ANCHOR_LENGTH	9
#define REMEMBERED_LINES	1024

enum {
	NAME, PEER, LOCAL, DEVICE, PORT, LID, WORK, STATUS, SYNDROME, QP, ERROR, REASON, UNIT, END
};

/* The words of the kernel's ib_wc_status_msg() and of libibverbs' ibv_wc_status_str(). */
static const struct symbol status_words[] = {
	{ "local length error", 1 }, { "local QP operation error", 2 },
	{ "local EE context operation error", 3 }, { "local protection error", 4 },
	{ "WR flushed", 5 }, { "Work Request Flushed Error", 5 },
	{ "memory bind operation error", 6 }, { "memory management operation error", 6 },
	{ "bad response error", 7 }, { "local access error", 8 },
	{ "remote invalid request error", 9 }, { "invalid request error", 9 },
	{ "remote access error", 10 }, { "remote operation error", 11 },
	{ "transport retry counter exceeded", 12 }, { "RNR retry counter exceeded", 13 },
	{ "local RDD violation error", 14 }, { "remote invalid RD request", 15 },
	{ "operation aborted", 16 }, { "aborted error", 16 },
	{ "invalid EE context number", 17 }, { "invalid EE context state", 18 },
	{ "fatal error", 19 }, { "response timeout error", 20 }, { "general error", 21 }, {}
};

/* As "%pe" prints those that the formats meet. */
static const struct symbol error_words[] = {
	{ "EPERM", 1 }, { "EIO", 5 }, { "ENXIO", 6 }, { "EAGAIN", 11 }, { "ENOMEM", 12 },
	{ "ENODEV", 19 }, { "EINVAL", 22 }, { "ENOSPC", 28 }, { "ENODATA", 61 }, { "ECOMM", 70 },
	{ "EOPNOTSUPP", 95 }, { "ENETUNREACH", 101 }, { "ECONNABORTED", 103 },
	{ "ECONNRESET", 104 }, { "ENOTCONN", 107 }, { "ETIMEDOUT", 110 }, { "ECONNREFUSED", 111 },
	{ "EHOSTUNREACH", 113 }, {}
};

static const struct event_spec fields = {
	.name = "a log format",
	.fields = {
		STRING("name", NAME), ADDRESS("peer", PEER), ADDRESS("local", LOCAL),
		STRING("device", DEVICE), NUMBER("port", PORT), NUMBER("lid", LID),
		STRING("work", WORK), SYMBOL("status", STATUS, status_words),
		NUMBER("syndrome", SYNDROME), NUMBER("qp", QP), SYMBOL("error", ERROR, error_words),
		STRING("reason", REASON), NUMBER("unit", UNIT), STRING("end", END),
	},
};

struct compiled_format {
	struct compiled_format *next;	/* with the same anchor */
	const struct log_format *format;
	enum protocol_id protocol;
	/* The longest literal text of the pattern, which rules most lines out quickly. */
	char *telltale;
	struct field_reader *readers[1 + ARRAY_SIZE(((struct log_format *)NULL)->more)];
};

/* A message without its time and host, and what it was found to say. */
struct remembered_line {
	char text[256];
	size_t length;
	bool is_known;
	struct log_message message;
};

static struct anchors anchors;
static struct compiled_format *formats[ANCHORS_MAX];

static struct field_reader *compile_pattern(const char *pattern)
{
	struct event_spec *spec = xzalloc(sizeof(*spec));

	*spec = fields;
	spec->patterns[0] = pattern;
	return field_reader_new(spec);
}

static char *longest_literal(const char *at)
{
	struct text longest = { at, at };

	while (*at) {
		struct text literal = { at, at + strcspn(at, "{*") };

		if (text_length(literal) > text_length(longest))
			longest = literal;
		at = *literal.end == '{' ? strchr(literal.end, '}') : literal.end;
		at += !!*at;
	}
	return xasprintf("%.*s", (int)text_length(longest), longest.start);
}

static void add_format(enum protocol_id protocol, const struct log_format *format)
{
	struct compiled_format *compiled = xzalloc(sizeof(*compiled));
	const char *start = *format->pattern == '{' ? strchr(format->pattern, '}') + 1 :
						      format->pattern;
	struct text anchor = { start, start + min64(strcspn(start, "{*"), ANCHOR_LENGTH) };
	unsigned int index = anchors_add(&anchors, anchor);

	compiled->format = format;
	compiled->protocol = protocol;
	compiled->telltale = longest_literal(anchor.end);
	LL_APPEND(formats[index], compiled);
}

const struct anchors *log_anchors(void)
{
	if (anchors.count)
		return &anchors;
	for (enum protocol_id id = 0; id < PROTOCOL_COUNT; id++)
		for (const struct log_format *format = protocol_info(id)->log_formats;
		     format && format->pattern; format++)
			add_format(id, format);
	return &anchors;
}

static void take_fields(const struct event *found, struct log_message *message)
{
	char text[300];

	message->name = event_string(found, NAME) ?: message->name;
	message->device = event_string(found, DEVICE) ?: message->device;
	message->work = event_string(found, WORK) ?: message->work;
	message->reason = event_string(found, REASON) ?: message->reason;
	if (event_has(found, PEER))
		event_address(found, PEER, &message->peer);
	if (event_has(found, LOCAL))
		event_address(found, LOCAL, &message->local);
	if (event_has(found, PORT) && message->device) {
		snprintf(text, sizeof(text), "%s/%lld", message->device, event_number(found, PORT));
		message->device = intern_string(text);
	}
	if (event_number(found, LID) && !message->peer.host) {
		snprintf(text, sizeof(text), "LID %lld", event_number(found, LID));
		message->peer.host = intern_string(text);
	}
	if (event_has(found, STATUS))
		message->status = event_number(found, STATUS);
	if (event_has(found, SYNDROME))
		message->status = mlx5_status(event_number(found, SYNDROME));
	if (event_has(found, QP))
		message->qp = event_number(found, QP);
	if (event_has(found, ERROR))
		message->error = event_number(found, ERROR);
}

static const char *start_of_word(const char *line, const char *at)
{
	while (at > line && (is_word(at[-1]) || at[-1] == '-' || at[-1] == '.'))
		at--;
	return at;
}

static bool try_format(struct compiled_format *compiled, const char *line, struct text text,
		       struct log_message *message)
{
	const struct log_format *format = compiled->format;
	struct event found;

	if (!strstr(text.start, compiled->telltale))
		return false;
	if (*format->pattern == '{')
		text.start = start_of_word(line, text.start);
	if (!compiled->readers[0])
		compiled->readers[0] = compile_pattern(format->pattern);
	if (!field_reader_match(compiled->readers[0], text, &found) || event_string(&found, END))
		return false;
	*message = (struct log_message){
		.format = format, .protocol = compiled->protocol,
		.status = UNKNOWN, .qp = UNKNOWN, .error = UNKNOWN,
	};
	take_fields(&found, message);
	if (event_has(&found, UNIT)) {
		const char *name = strchr(text.start, ' ') + 1;

		message->name = intern(name, skip_word(name) - name);
	}
	for (size_t i = 0; i < ARRAY_SIZE(format->more) && format->more[i]; i++) {
		if (!compiled->readers[i + 1])
			compiled->readers[i + 1] = compile_pattern(format->more[i]);
		if (field_reader_match(compiled->readers[i + 1], text, &found))
			take_fields(&found, message);
	}
	return true;
}

static bool parse_from(const char *line, struct text rest, unsigned int index,
		       struct log_message *message)
{
	do {
		for (struct compiled_format *each = formats[index]; each; each = each->next)
			if (try_format(each, line, rest, message))
				return true;
		rest.start++;
		rest.start = anchors_find(&anchors, rest, &index);
	} while (rest.start);
	return false;
}

/* In an outage a few messages are printed over and over, so the latest results are kept. */
bool log_parse(const char *line, struct log_message *message)
{
	static struct remembered_line remembered[REMEMBERED_LINES];
	struct text rest = { line, line + strlen(line) };
	struct remembered_line *slot;
	unsigned int index;
	const char *start;
	size_t length;

	rest.start = anchors_find(log_anchors(), rest, &index);
	if (!rest.start)
		return false;
	start = start_of_word(line, rest.start);
	length = rest.end - start;
	if (length > sizeof(slot->text))
		return parse_from(line, rest, index, message);
	slot = &remembered[hash_bytes(start, length) % REMEMBERED_LINES];
	if (slot->length != length || memcmp(slot->text, start, length) != 0) {
		slot->is_known = parse_from(line, rest, index, &slot->message);
		slot->length = length;
		memcpy(slot->text, start, length);
	}
	if (slot->is_known)
		*message = slot->message;
	return slot->is_known;
}

bool log_line_is_known(const char *line)
{
	struct log_message message;

	return log_parse(line, &message) || log_parse_cqe(line, &message);
}
