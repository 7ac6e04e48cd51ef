// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>

#include "input/text/lines.h"

#define READ_SIZE	(64 << 10)
/* A UTF-16 unit takes at most three bytes in UTF-8. The rest is for the two newlines. */
#define BUFFER_SIZE	(LINE_LENGTH_MAX + READ_SIZE * 2)
#define ESCAPE		0x1b

/* By the byte order mark, or else by the zeroes of ASCII. NULL for UTF-8 and its like. */
static const char *wide_charset(const u8 *head, size_t size)
{
	if (size < 4)
		return NULL;
	if (!memcmp(head, "\xff\xfe\0\0", 4) || !memcmp(head, "\0\0\xfe\xff", 4))
		return head[0] ? "UTF-32LE" : "UTF-32BE";
	if (!memcmp(head, "\xff\xfe", 2) || (head[0] && !head[1] && head[2] && !head[3]))
		return "UTF-16LE";
	if (!memcmp(head, "\xfe\xff", 2) || (!head[0] && head[1] && !head[2] && head[3]))
		return "UTF-16BE";
	return NULL;
}

void lines_start(struct lines *lines, struct stream *stream)
{
	const u8 *head;
	size_t size = stream_peek(stream, 16, &head);

	if (!lines->buffer) {
		const char *charset = wide_charset(head, size);

		if (charset) {
			lines->encoding = ENCODING_WIDE;
			lines->converter = iconv_open("UTF-8", charset);
			if ((intptr_t)lines->converter == -1)
				die("cannot convert text from %s: %m", charset);
		}
		lines->encoded = xzalloc(READ_SIZE);
		lines->buffer = xzalloc(BUFFER_SIZE);
		lines->buffer[0] = '\n';
	}
	*lines = (struct lines){
		.stream = stream,
		.encoding = lines->encoding,
		.converter = lines->converter,
		.buffer = lines->buffer,
		.partial = lines->buffer + 1,
		.encoded = lines->encoded,
	};
}

void lines_release(struct lines *lines)
{
	if (lines->encoding == ENCODING_WIDE)
		iconv_close(lines->converter);
	free(lines->buffer);
	free(lines->encoded);
}

/* Each decoder returns how many bytes it took, and moves *@out on. */
static size_t decode_wide(struct lines *lines, size_t size, char **out)
{
	size_t left = size, room = READ_SIZE * 3 / 2;
	char *in = (char *)lines->encoded;

	while (iconv(lines->converter, &in, &left, out, &room) == (size_t)-1 && errno == EILSEQ) {
		in += 2;
		left -= 2;
	}
	return size - left;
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
