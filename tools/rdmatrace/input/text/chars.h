/* SPDX-License-Identifier: GPL-2.0 */
/* Stretches of text, and character classes that no locale changes. */
#ifndef RDMATRACE_INPUT_TEXT_CHARS_H
#define RDMATRACE_INPUT_TEXT_CHARS_H

#include <string.h>

#include "lib/base.h"

struct text {
	const char *start;
	const char *end;
};

static inline size_t text_length(struct text text)
{
	return text.end - text.start;
}

static inline bool text_starts(struct text text, const char *prefix)
{
	return text_length(text) >= strlen(prefix) && !memcmp(text.start, prefix, strlen(prefix));
}

/* What follows the first @needle in @text, or NULL. */
static inline const char *text_after(struct text text, const char *needle)
{
	const char *found = memmem(text.start, text_length(text), needle, strlen(needle));

	return found ? found + strlen(needle) : NULL;
}

static inline bool is_digit(char c)
{
	return (u8)(c - '0') < 10;
}

static inline bool is_word(char c)
{
	static const bool word_chars[256] = {
		['0' ... '9'] = true, ['A' ... 'Z'] = true, ['a' ... 'z'] = true, ['_'] = true,
	};

	return word_chars[(u8)c];
}

/* 16 or more if @c is not a hexadecimal digit. */
static inline unsigned int hex_value(char c)
{
	return is_digit(c) ? c - '0' : (u8)((c | 0x20) - 'a') + 10;
}

/* Every line is followed by a newline or a zero, at which these stop. */
static inline const char *skip_spaces(const char *at)
{
	while (*at == ' ')
		at++;
	return at;
}

static inline const char *skip_word(const char *at)
{
	while (is_word(*at))
		at++;
	return at;
}

static inline const char *read_decimal(const char *at, u64 *number)
{
	u64 sum = 0;

	for (; is_digit(*at); at++)
		sum = sum * 10 + (*at - '0');
	*number = sum;
	return at;
}

#endif
