// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>

#include "input/text/lines.h"

#define READ_SIZE	(64 << 10)
/* A UTF-16 unit takes at most three bytes in UTF-8. The rest is for the two newlines. */
#define BUFFER_SIZE	(LINE_LENGTH_MAX + READ_SIZE * 2)
#define ESCAPE		0x1b

/* By the byte order mark, or else by the zeroes of ASCII. NULL for UTF-8 and its like. */
static struct wide_form wide_form_of(const u8 *head, size_t size)
{
	if (size < 4)
		return (struct wide_form){};
	if (!memcmp(head, "\xff\xfe\0\0", 4) || !memcmp(head, "\0\0\xfe\xff", 4))
		return (struct wide_form){ 4, !head[0] };
	if (!memcmp(head, "\xff\xfe", 2) || (head[0] && !head[1] && head[2] && !head[3]))
		return (struct wide_form){ 2, false };
	if (!memcmp(head, "\xfe\xff", 2) || (!head[0] && head[1] && !head[2] && head[3]))
		return (struct wide_form){ 2, true };
	return (struct wide_form){};
}

void lines_start(struct lines *lines, struct stream *stream)
{
	const u8 *head;
	size_t size = stream_peek(stream, 16, &head);

	if (!lines->buffer) {
		lines->wide = wide_form_of(head, size);
		if (lines->wide.unit)
			lines->encoding = ENCODING_WIDE;
		lines->encoded = xzalloc(READ_SIZE);
		lines->buffer = xzalloc(BUFFER_SIZE);
		lines->buffer[0] = '\n';
	}
	*lines = (struct lines){
		.stream = stream,
		.encoding = lines->encoding,
		.wide = lines->wide,
		.buffer = lines->buffer,
		.partial = lines->buffer + 1,
		.encoded = lines->encoded,
	};
}

void lines_release(struct lines *lines)
{
	free(lines->buffer);
	free(lines->encoded);
}

static u32 wide_unit(struct wide_form form, const u8 *at)
{
	u32 unit = 0;

	for (unsigned int i = 0; i < form.unit; i++)
		unit = unit << 8 | at[form.big_endian ? i : form.unit - 1 - i];
	return unit;
}

/* What is no character, such as half of a surrogate pair, is left out. */
static char *put_utf8(char *to, u32 code)
{
	static const u8 leads[] = { 0, 0xc0, 0xe0, 0xf0 };
	unsigned int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	if (code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
		return to;
	*to++ = (char)(leads[more] | code >> 6 * more);
	while (more--)
		*to++ = (char)(0x80 | (code >> 6 * more & 0x3f));
	return to;
}

/*
 * Each decoder returns how many bytes it took, and moves *@out on. iconv() would
 * load this one from a library, which the static build must not need.
 */
static size_t decode_wide(struct lines *lines, size_t size, char **out)
{
	const struct wide_form form = lines->wide;
	size_t at;

	for (at = 0; at + form.unit <= size; at += form.unit) {
		u32 code = wide_unit(form, lines->encoded + at), low;

		if (form.unit == 2 && code >> 10 == 0xd800 >> 10) {
			if (at + 4 > size)
				break;
			low = wide_unit(form, lines->encoded + at + 2);
			if (low >> 10 == 0xdc00 >> 10) {
				code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
				at += 2;
			}
		}
		*out = put_utf8(*out, code);
	}
	return at;
}

static size_t decode_quoted_printable(const u8 *in, size_t size, char **out)
{
	char *to = *out;
	size_t at = 0;

	while (at < size && (in[at] != '=' || at + 3 <= size)) {
		bool escape = in[at] == '=';

		if (escape && (in[at + 1] == '\n' || in[at + 1] == '\r')) {
			at += in[at + 1] == '\r' && in[at + 2] == '\n' ? 3 : 2;
		} else if (escape && hex_value(in[at + 1]) < 16 && hex_value(in[at + 2]) < 16) {
			*to++ = hex_value(in[at + 1]) << 4 | hex_value(in[at + 2]);
			at += 3;
		} else {
			*to++ = in[at++];
		}
	}
	*out = to;
	return at;
}

/* Returns the end of what it added at @out, or NULL when the input has ended. */
static char *read_text(struct lines *lines, char *out)
{
	size_t size, used;

	if (lines->encoding == ENCODING_BYTES) {
		size = stream_read(lines->stream, out, READ_SIZE);
		return size ? out + size : NULL;
	}
	size = stream_read(lines->stream, lines->encoded + lines->encoded_length,
			   READ_SIZE - lines->encoded_length);
	if (!size)
		return NULL;
	size += lines->encoded_length;
	if (lines->encoding == ENCODING_QUOTED_PRINTABLE)
		used = decode_quoted_printable(lines->encoded, size, &out);
	else
		used = decode_wide(lines, size, &out);
	lines->encoded_length = size - used;
	memmove(lines->encoded, lines->encoded + used, lines->encoded_length);
	return out;
}

static bool is_plain(const char *start, const char *end)
{
	static const u8 marks[] = { '\r', '\t', ESCAPE, 0xc2, 0xef };

	for (size_t i = 0; i < ARRAY_SIZE(marks); i++)
		if (memchr(start, marks[i], end - start))
			return false;
	return true;
}

/* Skips a terminal's control sequence, but never a newline. */
static const char *skip_escape(const char *at)
{
	if (*++at == '[')
		at++;
	while (*at >= ' ' && *at < '@')
		at++;
	return *at >= '@' && *at <= '~' ? at + 1 : at;
}

/* The text ends in a newline. Returns its new end. */
static char *clean(char *start, const char *end)
{
	char *to = start;

	for (const char *at = start; at < end;) {
		const u8 *bytes;

		while (*at >= ' ' && *at <= '~')
			*to++ = *at++;
		bytes = (const u8 *)at;
		if (*at == ESCAPE) {
			at = skip_escape(at);
		} else if (*at == '\r') {
			if (*++at != '\n' && *at != '\r')
				*to++ = '\n';
		} else if (*at == '\t' || (bytes[0] == 0xc2 && bytes[1] == 0xa0)) {
			at += *at == '\t' ? 1 : 2;
			*to++ = ' ';
		} else if (bytes[0] == 0xef && bytes[1] == 0xbb && bytes[2] == 0xbf) {
			at += 3;
		} else {
			*to++ = *at++;
		}
	}
	return to;
}

/* A carriage return alone ends a line too, once it is certain that it is alone. */
static char *last_line_end(char *start, char *end)
{
	char *found = memrchr(start, '\n', end - start);

	if (found || end - start < 2)
		return found;
	found = memrchr(start, '\r', end - start - 1);
	if (found)
		*found = '\n';
	return found;
}

bool lines_refill(struct lines *lines)
{
	char *start = lines->buffer + 1, *end = start + lines->partial_length, *last = NULL;

	if (lines->too_long || lines->unterminated)
		return false;
	memmove(start, lines->partial, lines->partial_length);
	while (!last) {
		char *more;

		lines->too_long = end - start > LINE_LENGTH_MAX;
		more = lines->too_long ? NULL : read_text(lines, end);
		if (!more && (end == start || lines->too_long))
			return false;
		if (more) {
			last = last_line_end(end, more);
			end = more;
		} else {
			lines->unterminated = end[-1] != '\r';
			last = end++;
			*last = '\n';
		}
	}
	lines->partial = last + 1;
	lines->partial_length = end - lines->partial;
	lines->next = start;
	lines->end = is_plain(start, last) ? last + 1 : clean(start, last + 1);
	return true;
}
