// SPDX-License-Identifier: GPL-2.0
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "output/redact.h"
#include "output/safe.h"

/* Room for the longest escape, and then "..." and the terminator. */
#define RESERVE	16

/* The length of the character at @text, or 0 if it is not valid UTF-8. */
static unsigned int decode(const u8 *text, u32 *code)
{
	static const u32 least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	unsigned int length;

	*code = *text;
	if (*text < 0x80)
		return 1;
	if (*text < 0xc0 || *text > 0xf4)
		return 0;
	length = 2 + (*text >= 0xe0) + (*text >= 0xf0);
	*code &= 0x7f >> length;
	for (unsigned int i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (text[i] & 0x3f);
	}
	if (*code < least[length] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return length;
}

/* Besides controls: line separators, and the marks that reorder a line. */
static bool is_active(u32 code)
{
	return code < 0x20 || (code >= 0x7f && code <= 0x9f) || code == 0x200e || code == 0x200f ||
	       (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

static void escape(struct safe_text *out, const char *text, bool for_json)
{
	const u8 *from = (const u8 *)(text ?: "-");
	char *to = out->text;

	while (*from && to < out->text + sizeof(out->text) - RESERVE) {
		u32 code;
		unsigned int length = decode(from, &code);

		if (length && (!is_active(code) || (for_json && code < 0x20)))
			to = mempcpy(to, from, length);
		else if (*from == '\n' || *from == '\t')
			to = stpcpy(to, *from == '\n' ? "\\n" : "\\t");
		else if (length > 1)
			to += snprintf(to, RESERVE, "\\u%04x", code);
		else
			to += snprintf(to, RESERVE, "\\x%02x", *from);
		from += length ?: 1;
	}
	stpcpy(to, *from ? "..." : "");
}

static void redact_and_escape(struct safe_text *out, const char *text, bool for_json)
{
	char *redacted = text && redacting() ? redact(text, EXPOSED_IN_SENTENCES) : NULL;

	escape(out, redacted ?: text, for_json);
	free(redacted);
}

struct safe_text escaped(const char *text)
{
	struct safe_text out;

	escape(&out, text, false);
	return out;
}

struct safe_text safe(const char *text)
{
	struct safe_text out;

	redact_and_escape(&out, text, false);
	return out;
}

struct safe_text redact_recorded(const char *text)
{
	char *redacted = redacting() ? redact(text, EXPOSED_IN_RECORDED_TEXT) : NULL;
	struct safe_text out;

	snprintf(out.text, sizeof(out.text), "%s", redacted ?: text);
	free(redacted);
	return out;
}

struct safe_text safe_for_json(const char *text, bool may_hold_names)
{
	struct safe_text out;

	if (may_hold_names)
		redact_and_escape(&out, text, true);
	else
		escape(&out, text, true);
	return out;
}

/* The output is UTF-8 whatever the user's locale is. */
static unsigned int character_width(u32 code)
{
	static locale_t utf8;
	locale_t previous;
	int width;

	if (code < 0x80)
		return 1;
	if (!utf8)
		utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	if (!utf8)
		return 1;
	previous = uselocale(utf8);
	width = wcwidth((wchar_t)code);
	uselocale(previous);
	return width < 0 ? 1 : width;
}

unsigned int text_width(const char *text, size_t length)
{
	unsigned int width = 0;
	u32 code;

	for (size_t i = 0; i < length; width += character_width(code))
		i += decode((const u8 *)text + i, &code) ?: 1;
	return width;
}

size_t text_fitting(const char *text, unsigned int width)
{
	size_t length = 0, words = 0;

	while (text[length]) {
		u32 code;
		unsigned int bytes = decode((const u8 *)text + length, &code) ?: 1;

		if (code == ' ')
			words = length;
		if (character_width(code) > width)
			return words > length / 2 ? words : length;
		width -= character_width(code);
		length += bytes;
	}
	return length;
}
